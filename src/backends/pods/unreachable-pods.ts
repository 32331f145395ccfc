import { pause } from "#support/async.ts";

export interface UnreachablePodsPorts {
  /** Whether the function still has a pod at this address. */
  isListed(address: string): boolean;
  isReachable(address: string): Promise<boolean>;
  onChange(): void;
}

const RETRY_MS = 1000;

/** A function's pods that take no connection. Kubernetes calls them ready until it gives their node up, which takes about a minute. */
export class UnreachablePods {
  readonly #addresses = new Set<string>();

  constructor(private readonly ports: UnreachablePodsPorts) {}

  get size(): number {
    return this.#addresses.size;
  }

  has(address: string): boolean {
    return this.#addresses.has(address);
  }

  /** The pod gets no calls until it can be reached again. */
  add(address: string): void {
    if (this.#addresses.has(address)) return;
    this.#addresses.add(address);
    this.ports.onChange();
    void this.#awaitReturn(address);
  }

  async #awaitReturn(address: string): Promise<void> {
    const { isListed, isReachable, onChange } = this.ports;
    do await pause(RETRY_MS);
    while (isListed(address) && !(await isReachable(address)));
    this.#addresses.delete(address);
    onChange();
  }
}
