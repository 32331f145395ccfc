import { createHmac, timingSafeEqual } from "node:crypto";

/** A signature is `sha256=` and the HMAC of the body's exact bytes, as GitHub sends it. */
export function isSigned(body: Buffer, signature: string, secret: string): boolean {
  const digest = createHmac("sha256", secret).update(body).digest("hex");
  const [given, expected] = [Buffer.from(signature), Buffer.from(`sha256=${digest}`)];
  return given.length === expected.length && timingSafeEqual(given, expected);
}
