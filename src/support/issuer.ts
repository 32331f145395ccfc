import { parseJson } from "./json.ts";

/** The `iss` of the tokens that a single-machine installation signs itself. */
export const LOCAL_ISSUER = "sless";

/** What a JWT says of itself, unchecked. It is empty for anything else. */
export function unverifiedClaims(token: string): Record<string, unknown> {
  return Object(parseJson(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()));
}
