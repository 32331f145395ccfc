import { existsSync } from "node:fs";
import type { Account } from "#api/console/results.ts";
import type { Grant, SignInOffer } from "#auth/sign-in.ts";
import { printable, tell } from "#cli/output.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { parseJson } from "#support/json.ts";
import { isProblem, messageOf, Problem } from "#support/problem.ts";
import { signInThroughBrowser } from "./browser-login.ts";
import type { ClientOptions } from "./console-client.ts";
import { revoke } from "./openid.ts";
import { forgetLogin, loginFile, savedLogin, saveLogin, withLoginLock } from "./saved-login.ts";
import { checkEndpoint, platformOf } from "./session.ts";
import { askSecret, print } from "./terminal.ts";

export interface LoginOptions extends ClientOptions {
  browser?: boolean;
  paste?: boolean;
}

interface Offered {
  endpoint: string;
  offer: SignInOffer;
}

export async function login(url: string, options: LoginOptions): Promise<void> {
  if (options.browser && options.paste)
    throw new Problem("bad_request", "Give --browser or --paste, not both.");
  const wantsBrowser = options.browser || (process.stdin.isTTY && !options.paste);
  const offered = wantsBrowser ? await findOffer(url) : undefined;
  if (options.browser && !offered)
    throw new Problem("bad_request", `${url} offers no sign-in through the browser. Use --paste.`);
  const account = await (offered ? loginThroughBrowser(offered) : loginWithToken(url));
  print(options, account, `Signed in as ${printable(account.sub)}. The token is saved in ${loginFile()}.`);
}

export async function logout(options: ClientOptions): Promise<void> {
  const grant = existsSync(loginFile()) ? await withLoginLock(takeGrant) : undefined;
  if (grant?.refreshToken) {
    const flaw = await revoke(grant.offer, grant.refreshToken).then(
      (isRevoked) => (isRevoked ? undefined : "The identity provider has no way to do that."),
      messageOf,
    );
    if (flaw) tell(`Warning: the refresh token was not revoked. ${flaw}`);
  }
  print(options, {}, "Signed out.");
}

/** Removes the saved login, even one that cannot be read. */
function takeGrant(): Grant | undefined {
  try {
    return savedLogin()?.grant;
  } catch {
    return undefined;
  } finally {
    forgetLogin();
  }
}

async function loginWithToken(url: string): Promise<Account> {
  const given = { endpoint: url, token: (await askSecret(`Token for ${url}: `)).trim() };
  const signIn = (): Promise<Account> => platformOf(given).signIn();
  const account = await signIn().catch((error) => {
    given.endpoint = withoutConsole(url);
    if (given.endpoint === url || isProblem(error, "unauthorized")) throw error;
    return signIn();
  });
  await withLoginLock(() => saveLogin(given));
  return account;
}

function loginThroughBrowser({ endpoint, offer }: Offered): Promise<Account> {
  return signInThroughBrowser(offer, async (grant) => {
    const given = { endpoint, token: grant.token };
    const account = await platformOf(given).signIn();
    await withLoginLock(() => saveLogin({ ...given, grant }));
    if (!grant.refreshToken)
      tell("Warning: the identity provider gave no refresh token, so this sign-in cannot be renewed.");
    return account;
  });
}

/** An older server has no such file, and so offers nothing. */
async function findOffer(url: string): Promise<Offered | undefined> {
  checkEndpoint(url);
  for (const endpoint of new Set([withoutConsole(url), url])) {
    const client = new ApiClient({
      server: endpoint.replace(/\/+$/, ""),
      credentials: async () => ({ headers: { "user-agent": "sless-cli" } }),
    });
    const response = await client.fetch({ path: "/console/sign-in.json" });
    if (response.status >= 500) throw new Problem("unavailable", `${endpoint} answered ${response.status}.`);
    const { openid: offer } = Object(parseJson(await response.text()));
    if (URL.canParse(offer?.issuer)) return { endpoint, offer };
  }
  return undefined;
}

/** The console's address is the one that a tenant has at hand. */
function withoutConsole(url: string): string {
  return url.replace(/\/console\/?([#?].*)?$/, "");
}
