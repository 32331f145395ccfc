import { describeLimit, type SizeLimit } from "#support/bodies.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** Bytes that the server may hold at once, of which one tenant may have half. Each replica counts for itself. */
export class ByteBudget {
  readonly #byTenant = new Map<string, number>();
  #total = 0;

  constructor(private readonly limit: SizeLimit) {}

  /** Reserves the bytes if they fit. The caller must release them. */
  tryReserve(namespace: string, bytes: number): boolean {
    if (!this.#fitsTenant(namespace, bytes) || this.#total + bytes > this.limit.bytes) return false;
    this.#add(namespace, bytes);
    return true;
  }

  reserve(namespace: string, bytes: number): void {
    if (this.tryReserve(namespace, bytes)) return;
    const limit = describeLimit(this.limit);
    throw this.#fitsTenant(namespace, bytes)
      ? new Problem("unavailable", coded("uploads_fill_server", { limit }))
      : new Problem("rate_limited", coded("uploads_fill_share", { limit }));
  }

  release(namespace: string, bytes: number): void {
    this.#add(namespace, -bytes);
  }

  #fitsTenant(namespace: string, bytes: number): boolean {
    return (this.#byTenant.get(namespace) ?? 0) + bytes <= this.limit.bytes / 2;
  }

  #add(namespace: string, bytes: number): void {
    const held = (this.#byTenant.get(namespace) ?? 0) + bytes;
    if (held > 0) this.#byTenant.set(namespace, held);
    else this.#byTenant.delete(namespace);
    this.#total += bytes;
  }
}
