import { networkInterfaces } from "node:os";
import type { Peer } from "#invocation/runner.ts";
import type { Instance } from "./instance.ts";
import { tcpPortsOf } from "./proc.ts";

/** Tells a call that a function made to its own public URL, which carries nothing that would name its maker. */
export class OwnConnections {
  /** Shared by the calls that ask while it is being read. */
  #reading?: Promise<number[]>;

  constructor(private readonly instances: Set<Instance>) {}

  async includes(peer: Peer | undefined): Promise<boolean> {
    if (!peer || !isThisMachine(peer.address)) return false;
    this.#reading ??= this.#read().finally(() => {
      this.#reading = undefined;
    });
    return (await this.#reading).includes(peer.port);
  }

  async #read(): Promise<number[]> {
    const pids = [...this.instances].flatMap(({ process }) => process?.pid ?? []);
    return (await Promise.all(pids.map(tcpPortsOf))).flat();
  }
}

function isThisMachine(peer: string): boolean {
  const address = peer.replace(/^::ffff:/, "");
  return Object.values(networkInterfaces()).some((entries) => entries?.some((it) => it.address === address));
}
