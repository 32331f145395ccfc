import type { TokenVerifier } from "./authenticator.ts";

/**
 * Several identities at once. A token is judged by the first verifier that recognises it, and by no other.
 * One that none recognises goes to the last, which is the place for an identity API still to learn its issuers.
 */
export class AnyVerifier implements TokenVerifier {
  constructor(private readonly verifiers: readonly [TokenVerifier, ...TokenVerifier[]]) {}

  verify(token: string): Promise<string> {
    const last = this.verifiers.at(-1) ?? this.verifiers[0];
    return (this.verifiers.find((verifier) => verifier.recognises(token)) ?? last).verify(token);
  }

  recognises(token: string): boolean {
    return this.verifiers.some((verifier) => verifier.recognises(token));
  }
}
