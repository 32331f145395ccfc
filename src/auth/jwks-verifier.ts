import { errors, type JWTPayload, type JWTVerifyOptions, jwtVerify } from "jose";
import { isForAudience, unverifiedClaims } from "#support/issuer.ts";
import type { Log } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { refused, type TokenVerifier } from "./authenticator.ts";
import { SigningKeys } from "./signing-keys.ts";

interface JwksOptions {
  /** A function is asked before each fetch of the keys, the first of which waits for the first token. */
  url: string | (() => Promise<string>);
  issuer: string;
  audience: string;
  log: Log;
}

const ASYMMETRIC = "RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519".split(" ");
const CLOCK_TOLERANCE_SECONDS = 5;

/** Checks signatures against the keys that an identity provider publishes. */
export class JwksVerifier implements TokenVerifier {
  readonly #keys: SigningKeys;
  readonly #rules: JWTVerifyOptions & { audience: string };

  constructor({ url, issuer, audience, log }: JwksOptions) {
    if (!issuer || !audience)
      throw new Problem("invalid", "Checking tokens by JWKS needs both an issuer and an audience.");
    this.#keys = new SigningKeys(typeof url === "string" ? async () => url : url, log);
    this.#rules = {
      algorithms: ASYMMETRIC,
      issuer,
      audience,
      requiredClaims: ["exp"],
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    };
  }

  async verify(token: string): Promise<string> {
    if (unverifiedClaims(token).iss !== this.#rules.issuer) throw refused(say("token_of_other_provider"));
    const { sub } = await this.#claims(token).catch((error) => {
      throw isProblem(error) ? error : refused(flawOf(error));
    });
    if (typeof sub !== "string" || sub === "") throw refused(say("token_without_subject"));
    return sub;
  }

  recognises(token: string): boolean {
    const claims = unverifiedClaims(token);
    return claims.iss === this.#rules.issuer && isForAudience(claims, this.#rules.audience);
  }

  async #claims(token: string): Promise<JWTPayload> {
    try {
      return (await jwtVerify(token, (header) => this.#keys.keyFor(header), this.#rules)).payload;
    } catch (error) {
      if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
      return this.#claimsByAnyOf(error, token);
    }
  }

  /** During a rotation, a token without a key id fits more than one key. */
  async #claimsByAnyOf(candidates: errors.JWKSMultipleMatchingKeys, token: string): Promise<JWTPayload> {
    for await (const key of candidates) {
      try {
        return (await jwtVerify(token, key, this.#rules)).payload;
      } catch (error) {
        if (!(error instanceof errors.JWSSignatureVerificationFailed)) throw error;
      }
    }
    throw new errors.JWSSignatureVerificationFailed();
  }
}

function flawOf(error: unknown): string {
  if (error instanceof errors.JWTExpired) return say("token_expired");
  if (error instanceof errors.JWTClaimValidationFailed)
    return say("token_wrong_claim", { claim: error.claim });
  return say("token_wrong_signature");
}
