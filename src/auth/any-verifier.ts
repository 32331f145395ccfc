import type { TokenVerifier } from "./authenticator.ts";

/**
 * Passes a token to the first verifier that recognises it. Other tokens go to the last verifier, so put an
 * identity API there: it learns its issuers from the tokens that it accepts.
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
