import { parseJson } from "./json.ts";

/** The `iss` of the tokens that a single-machine installation signs itself. */
export const LOCAL_ISSUER = "sless";

/** Whether the token's `aud`, which is one name or a list, has this name. */
export function isForAudience({ aud }: Record<string, unknown>, audience: string): boolean {
  return [aud].flat().includes(audience);
}

/** Returns a JWT's claims without verifying them, or an empty object if the token is not a JWT. */
export function unverifiedClaims(token: string): Record<string, unknown> {
  return Object(parseJson(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()));
}
