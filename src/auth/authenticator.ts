import { FUNCTION_TOKEN_PREFIX, holdsCredential, KEY_PREFIX } from "#support/credentials.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { ownerOf, type Principal } from "./principal.ts";
import type { TenantNames } from "./tenant.ts";

export interface TokenVerifier {
  /** Returns the token's subject. Fails with `unauthorized`, or `unavailable` if it cannot be checked. */
  verify(token: string): Promise<string>;
  /** Whether the token looks meant for this platform. The check is fast and verifies nothing. */
  recognises(token: string): boolean;
}

const TEST_SUBJECT_HEADER = "x-test-sub";

export interface AuthenticatorOptions {
  testMode: boolean;
  verifyKey(key: string): Promise<Principal>;
  verifyFunctionToken(token: string): Principal;
}

/** Finds out who a request comes from. */
export class Authenticator {
  constructor(
    private readonly verifier: TokenVerifier,
    private readonly names: TenantNames,
    private readonly options: AuthenticatorOptions,
  ) {}

  async authenticate(headers: Headers): Promise<Principal> {
    const claimed = this.#testSubject(headers);
    if (claimed) return ownerOf(this.names.tenantOf(claimed));
    const token = bearerToken(headers);
    if (!token) throw new Problem("unauthorized", coded("token_needed"));
    if (token.startsWith(KEY_PREFIX)) return this.options.verifyKey(token);
    if (token.startsWith(FUNCTION_TOKEN_PREFIX)) return this.options.verifyFunctionToken(token);
    return ownerOf(this.names.tenantOf(await this.verifier.verify(token)));
  }

  /** Whether the request has platform credentials, as opposed to ones meant for the function. */
  carriesCredentials(headers: Headers): boolean {
    const token = bearerToken(headers);
    return (
      holdsCredential(headers.get("authorization") ?? "") ||
      (token !== undefined && this.verifier.recognises(token)) ||
      this.#testSubject(headers) !== undefined
    );
  }

  #testSubject(headers: Headers): string | undefined {
    return (this.options.testMode && headers.get(TEST_SUBJECT_HEADER)) || undefined;
  }
}

export function refused(flaw: string): Problem {
  return new Problem("unauthorized", coded("token_refused", { flaw }));
}

function bearerToken(headers: Headers): string | undefined {
  return headers.get("authorization")?.match(/^Bearer\s+(\S+)\s*$/i)?.[1];
}
