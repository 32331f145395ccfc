import type { EngineContext } from "#backends/local/context.ts";
import type { NetworkKind } from "#backends/local/sandbox/network/networks.ts";
import { RuntimeProcess } from "./runtime-process.ts";

/** A refill waits this long, so as not to compete with the call that caused it. */
const REFILL_DELAY_MS = 100;

/** Starts every runtime process, and keeps a few spares ready for each language and kind of network in use. */
export class WarmPool {
  readonly #spares = new Map<string, Promise<RuntimeProcess>[]>();
  readonly #starting = new Set<Promise<unknown>>();
  readonly #living = new Set<RuntimeProcess>();

  constructor(private readonly context: EngineContext) {}

  /** The caller must kill the process. */
  take(language: string, network: NetworkKind, namespace: string): Promise<RuntimeProcess> {
    // Spares start outside every tenant's share of the CPU, so one that has used up its share starts its own.
    if (this.context.sandbox.cpu.givesWay(namespace)) return this.#start(language, network, namespace);
    setTimeout(() => void this.fill(language, network).catch(() => {}), REFILL_DELAY_MS).unref();
    return this.#spares.get(`${language} ${network}`)?.shift() ?? this.#start(language, network);
  }

  /** Resolves when the spares are ready, or fails with the reason why they cannot be. */
  async fill(language: string, network: NetworkKind): Promise<void> {
    const spares = this.#spares.getOrInsert(`${language} ${network}`, []);
    while (spares.length < this.context.limits.warmProcesses && !this.context.signal.aborted) {
      const spare = this.#start(language, network);
      const drop = (): void => {
        if (spares.includes(spare)) spares.splice(spares.indexOf(spare), 1);
      };
      spares.push(spare);
      spare.then((process) => process.exited).then(drop, drop);
    }
    await Promise.all(spares);
  }

  /** Ends every process, taken or not. The engine's signal has aborted, so no more will start. */
  async stop(): Promise<void> {
    for (const process of this.#living) process.kill();
    await Promise.allSettled(this.#starting);
    await Promise.all([...this.#living].map((process) => process.removed));
  }

  #start(language: string, network: NetworkKind, namespace?: string): Promise<RuntimeProcess> {
    const starting = this.#spawn(language, network, namespace);
    const forget = (): boolean => this.#starting.delete(starting);
    this.#starting.add(starting);
    starting.then(forget, forget);
    return starting;
  }

  async #spawn(language: string, network: NetworkKind, namespace?: string): Promise<RuntimeProcess> {
    this.context.signal.throwIfAborted();
    const process = await RuntimeProcess.spawn(this.context, language, { network, namespace });
    this.#living.add(process);
    void process.removed.then(() => this.#living.delete(process));
    try {
      await process.awaitReady();
      return process;
    } catch (error) {
      process.kill();
      throw error;
    }
  }
}
