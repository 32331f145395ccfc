import { randomBytes } from "node:crypto";
import { errors, jwtVerify, SignJWT } from "jose";
import { LOCAL_ISSUER, unverifiedClaims } from "#support/issuer.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { refused, type TokenVerifier } from "./authenticator.ts";

const ALGORITHM = "HS256";

export function newSigningKey(): Uint8Array {
  return randomBytes(32);
}

/** Issues and verifies the tokens of a single-machine installation, signed with its own key. */
export class LocalTokens implements TokenVerifier {
  constructor(private readonly key: Uint8Array) {}

  issue(sub: string, lifetimeMs: number): Promise<string> {
    return new SignJWT({ sub })
      .setProtectedHeader({ alg: ALGORITHM, typ: "JWT" })
      .setIssuer(LOCAL_ISSUER)
      .setIssuedAt()
      .setExpirationTime(new Date(Date.now() + lifetimeMs))
      .sign(this.key);
  }

  async verify(token: string): Promise<string> {
    if (unverifiedClaims(token).aud !== undefined) throw refused(say("token_of_other_audience"));
    const options = { algorithms: [ALGORITHM], issuer: LOCAL_ISSUER, requiredClaims: ["sub", "exp"] };
    try {
      return String((await jwtVerify(token, this.key, options)).payload.sub);
    } catch (error) {
      const flaw =
        error instanceof errors.JWTExpired ? say("token_expired") : say("token_of_other_installation");
      throw new Problem("unauthorized", coded("local_token_refused", { flaw }));
    }
  }

  recognises(token: string): boolean {
    const { iss, aud } = unverifiedClaims(token);
    return iss === LOCAL_ISSUER && aud === undefined;
  }
}
