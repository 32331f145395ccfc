import { Problem } from "#support/problem.ts";
import type { Tenant, TenantNames } from "./tenant.ts";

export interface TokenVerifier {
  /** Returns the token's subject. Fails with `unauthorized`, or `unavailable` if it cannot be checked. */
  verify(token: string): Promise<string>;
  /** Whether the token looks meant for this platform. The check is fast and verifies nothing. */
  recognises(token: string): boolean;
}

const TEST_SUBJECT_HEADER = "x-test-sub";

/** Finds out which tenant a request comes from. */
export class Authenticator {
  constructor(
    private readonly verifier: TokenVerifier,
    private readonly names: TenantNames,
    private readonly options: { testMode: boolean },
  ) {}

  async authenticate(headers: Headers): Promise<Tenant> {
    const claimed = this.#testSubject(headers);
    if (claimed) return this.names.tenantOf(claimed);
    const token = bearerToken(headers);
    if (!token)
      throw new Problem("unauthorized", "A token is needed. Send it as `Authorization: Bearer <token>`.");
    return this.names.tenantOf(await this.verifier.verify(token));
  }

  /** Whether the request has platform credentials, as opposed to ones meant for the function. */
  carriesCredentials(headers: Headers): boolean {
    const token = bearerToken(headers);
    return (
      (token !== undefined && this.verifier.recognises(token)) || this.#testSubject(headers) !== undefined
    );
  }

  #testSubject(headers: Headers): string | undefined {
    return (this.options.testMode && headers.get(TEST_SUBJECT_HEADER)) || undefined;
  }
}

export function refused(flaw: string): Problem {
  return new Problem("unauthorized", `The token ${flaw}.`);
}

function bearerToken(headers: Headers): string | undefined {
  return headers.get("authorization")?.match(/^Bearer\s+(\S+)\s*$/i)?.[1];
}
