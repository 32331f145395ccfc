import * as openid from "openid-client";
import { coded, say } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import type { SignInOffer } from "./sign-in.ts";

type Client = Pick<SignInOffer, "issuer" | "clientId">;

const TIMEOUT_SECONDS = 10;
/** The server decides whether a token has expired, so a client with a wrong clock can still sign in. */
const CLOCK_TOLERANCE_SECONDS = 86_400;

/** Reads the provider's metadata, and sets up a public client of it. */
export async function discover({ issuer, clientId }: Client): Promise<openid.Configuration> {
  const url = new URL(issuer);
  const metadata = { [openid.clockTolerance]: CLOCK_TOLERANCE_SECONDS };
  const execute = url.protocol === "http:" ? [openid.allowInsecureRequests] : [];
  const provider = await openid
    .discovery(url, clientId, metadata, openid.None(), { execute, timeout: TIMEOUT_SECONDS })
    .catch((error) => {
      throw providerUnavailable(issuer, error);
    });
  // The library overlooks a trailing slash here, but a token's `iss` is compared exactly.
  const { issuer: actual } = provider.serverMetadata();
  if (actual !== issuer) throw new Problem("invalid", coded("issuer_mismatch", { issuer, actual }));
  return provider;
}

export async function discoverKeys(client: Client): Promise<string> {
  const { jwks_uri: url } = (await discover(client)).serverMetadata();
  if (!url) throw new Problem("invalid", coded("provider_has_no_keys", { issuer: client.issuer }));
  if (new URL(url).protocol !== "https:" && client.issuer.startsWith("https:"))
    throw new Problem("invalid", coded("provider_keys_not_https", { url }));
  return url;
}

export function providerUnavailable(issuer: string, error: unknown): Problem {
  // The library's own message is general, and its cause has the detail.
  const { cause } = Object(error);
  const reason =
    cause instanceof Response
      ? say("it_answered", { status: cause.status })
      : messageOf(cause instanceof Error ? cause : error);
  return new Problem("unavailable", coded("provider_unusable", { issuer, cause: reason }), {
    cause: error,
  });
}
