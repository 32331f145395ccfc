import { createHmac, timingSafeEqual } from "node:crypto";

/** Checks `X-Hub-Signature-256` as GitHub writes it: `sha256=` and the HMAC of the body's exact bytes. */
export function isSigned(body: Uint8Array, signature: string, secret: string): boolean {
  const expected = Buffer.from(`sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  const given = Buffer.from(signature);
  return given.length === expected.length && timingSafeEqual(given, expected);
}
