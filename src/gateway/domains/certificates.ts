import type { ApiObject } from "#store/store.ts";

export interface CertificateStatus {
  /** Where the host answers. It is missing while the host has no valid certificate, and needs one. */
  url?: string;
  expiresAt?: string;
  /** What is waited for, or why a renewal failed. The host's holder reads it. */
  message?: string;
  /** When to call `ensure` again. Without it, a status that has a message is polled. */
  againInMs?: number;
}

/** Makes hosts reachable, with TLS where the installation can get certificates. */
export interface Certificates {
  /** Does whatever is due for a host that has been proved. What it makes in a cluster is deleted with `owner`. */
  ensure(host: string, owner: ApiObject): Promise<CertificateStatus>;
}

/** For one machine with no certificate authority. TLS is then a matter for any proxy in front. */
export function withoutCertificates(urlAt: (host: string) => string): Certificates {
  return { ensure: async (host) => ({ url: urlAt(host) }) };
}
