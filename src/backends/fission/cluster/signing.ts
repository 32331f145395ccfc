import { createHmac, hkdfSync } from "node:crypto";
import { sha256Hex } from "#support/sha256.ts";

export interface Signed {
  method: string;
  /** The path and query, exactly as the service will see them. */
  path: string;
  /** In hex. Without it, the body is empty. */
  bodySha256?: string;
}

/** Signs requests to Fission's internal services, as 1.23 and later require. A namespace scopes the key. */
export class Signer {
  readonly #key: Buffer;

  constructor(
    master: Uint8Array,
    service: "storagesvc" | "router-internal" | "executor",
    private readonly namespace?: string,
  ) {
    const info = ["fission-internal-v1", service, namespace].filter(Boolean).join(":");
    this.#key = Buffer.from(hkdfSync("sha256", master, "", info, 32));
  }

  headersFor({ method, path, bodySha256 }: Signed, now = Date.now()): Record<string, string> {
    const seconds = Math.floor(now / 1000);
    const signed = [method, path, bodySha256 ?? sha256Hex(""), seconds - (seconds % 60)].join("\n");
    return {
      "x-fission-auth-signature": createHmac("sha256", this.#key).update(signed).digest("hex"),
      "x-fission-auth-timestamp": String(seconds),
      ...(this.namespace ? { "x-fission-auth-namespace": this.namespace } : {}),
    };
  }
}
