// Signing in and out through the OpenID provider. Both leave the page, and come back to a new one.

import { t } from "#web/i18n/index.ts";
import { errorText } from "#web/i18n/server-text.ts";
import { navigate } from "#web/shell/router.ts";
import { checkToken } from "./client.ts";
import { forgetGrant, savedGrant, saveGrant, withGrantLock } from "./grant.ts";
import type { Checks } from "./openid.ts";
import { forgetIdentity, identity, pastedToken, signInAs, signInNotice } from "./session.ts";
import type { SignInOffer } from "./types.ts";

const ATTEMPT_KEY = "sless.sign-in";
const FAILURE_KEY = "sless.sign-out-failure";

interface Attempt {
  offer: SignInOffer;
  checks: Checks;
  /** The fragment of the page that the user wanted. */
  page: string;
}

export async function goToProvider(offer: SignInOffer): Promise<void> {
  // PKCE and the lock between tabs need what browsers give only to secure pages.
  if (!isSecureContext) throw new Error(t("Signing in through the identity provider needs HTTPS."));
  const { url, checks } = await (await import("./openid.ts")).authorize(offer);
  const attempt: Attempt = { offer, checks, page: location.hash };
  sessionStorage.setItem(ATTEMPT_KEY, JSON.stringify(attempt));
  location.assign(url);
}

/** Call it before the router starts, since it puts the wanted page back in the address. */
export function returnFromProvider(): void {
  const failure = take(FAILURE_KEY);
  if (failure) warnOfSignOut(failure);

  const callback = new URL(location.href);
  const { searchParams: answer } = callback;
  if (!answer.has("code") && !answer.has("error")) return;
  const attempt: Attempt | null = JSON.parse(take(ATTEMPT_KEY) ?? "null");
  history.replaceState(null, "", location.pathname + (attempt?.page ?? ""));
  const fail = (cause: string): void =>
    signInNotice.set({ tone: "danger", title: t("Signing in failed."), cause });
  // Anybody can write such a link, so nothing in it is shown.
  if (!attempt || answer.get("state") !== attempt.checks.expectedState) {
    if (!identity.get()) fail(t("The answer belongs to no sign-in that this tab began. Try again."));
    return;
  }
  signInNotice.set({ tone: "progress", title: t("Signing in…") });
  finish(attempt, callback).catch((error) => fail(errorText(error)));
}

async function finish({ offer, checks }: Attempt, callback: URL): Promise<void> {
  const grant = await (await import("./openid.ts")).exchange(offer, callback, checks);
  await checkToken(grant.token);
  await withGrantLock(async () => {
    await saveGrant(grant);
    signInAs(grant.subject);
  });
}

export async function signOut(): Promise<void> {
  const hasGrant = !pastedToken();
  if (hasGrant) signInNotice.set({ tone: "progress", title: t("Signing out…") });
  forgetIdentity(identity.get());
  // The next user must not land on this one's function.
  navigate("/functions");
  if (hasGrant) await leaveProvider().catch((error) => warnOfSignOut(error.message));
}

async function leaveProvider(): Promise<void> {
  // The lock waits for a renewal that is under way, so that the newest refresh token is the one revoked.
  const grant = await withGrantLock(async () => {
    const saved = await savedGrant();
    await forgetGrant();
    return saved;
  });
  const { endSession, failure } = grant ? await (await import("./openid.ts")).release(grant) : {};
  if (!endSession) return failure ? warnOfSignOut(failure.message) : signInNotice.set(null);
  if (failure) sessionStorage.setItem(FAILURE_KEY, failure.message);
  // Back may show this page again from the browser's cache.
  addEventListener("pagehide", () => signInNotice.set(null), { once: true });
  location.assign(endSession);
}

function warnOfSignOut(cause: string): void {
  const title = t("You are signed out here, but may still be signed in at the identity provider.");
  signInNotice.set({ tone: "warning", title, cause });
}

function take(key: string): string | null {
  const value = sessionStorage.getItem(key);
  sessionStorage.removeItem(key);
  return value;
}
