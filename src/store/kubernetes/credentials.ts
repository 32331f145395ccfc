// Validates credentials before `fetch` sees them, because its errors are obscure and quote the bad header.
import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { Problem } from "#support/problem.ts";
import type { AccessContext } from "./access.ts";

export function bearer(given: string, { onSecret }: AccessContext): Record<string, string> {
  const token = given.trim();
  onSecret(token);
  if (!/^[!-~]+$/.test(token)) {
    throw new Problem("invalid", "The cluster's token must be one word of printable ASCII characters.");
  }
  return { authorization: `Bearer ${token}` };
}

export function parseCertificate(pem: string, what: string): X509Certificate {
  try {
    return new X509Certificate(pem);
  } catch {
    const advice = pem.startsWith("LS0t") ? " It is still in base64: decode it." : "";
    throw new Problem("invalid", `The ${what} is not a PEM certificate.${advice}`);
  }
}

export function keyPair(
  cert: string | undefined,
  key: string | undefined,
  { onSecret }: AccessContext,
): Bun.TLSOptions | undefined {
  if (key) onSecret(key);
  if (!cert && !key) return undefined;
  if (!cert || !key) throw new Problem("invalid", "A client certificate and its key must be given together.");
  if (!parseCertificate(cert, "client certificate").checkPrivateKey(parseKey(key))) {
    throw new Problem("invalid", "The client key does not belong to the client certificate.");
  }
  return { cert, key };
}

function parseKey(pem: string): KeyObject {
  try {
    return createPrivateKey(pem);
  } catch {
    throw new Problem("invalid", "The client key is not an unencrypted PEM private key.");
  }
}
