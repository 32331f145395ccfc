import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import { type FunctionSocket, REPLACED } from "#invocation/function-socket.ts";
import { Responsiveness } from "#invocation/responsiveness.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import { servingIn } from "#invocation/serving.ts";
import type { FunctionPool } from "./function-pool.ts";
import type { RuntimeProcess } from "./runtime-process.ts";

export interface InstancePorts {
  start(fn: FissionFunction, signal: AbortSignal): Promise<RuntimeProcess>;
  probeRequestFor(fn: FissionFunction): Promise<InvokeRequest>;
  /** Called when it may be able to take a call, or is found to be blocked. */
  onChange(): void;
}

/** About what it costs to start another process from a spare. */
const PING_PATIENCE_MS = 25;

/** A process that serves, or is loading, one version of a Function. */
export class Instance {
  readonly #killed = new AbortController();
  readonly started: Promise<RuntimeProcess>;
  readonly startedAt = performance.now();
  readonly version: number | undefined;
  /** Set once the code has loaded. */
  process?: RuntimeProcess;
  calls = 0;
  readonly responsiveness: Responsiveness;
  #probe?: InvokeRequest;
  /** These take no slot, but keep the instance from being idle. */
  readonly sockets = new Set<FunctionSocket>();
  lastUsedAt = performance.now();
  /** A retired instance takes no more calls, and ends after its last one. */
  isRetired = false;
  /** It was retired because the Function, or something that it uses, changed. */
  isOutdated = false;
  /** A failed instance is killed without a graceful shutdown. */
  hasFailed = false;
  /** Its code has been told to shut down. */
  isStopping = false;

  constructor(
    readonly pool: FunctionPool,
    readonly fn: FissionFunction,
    private readonly ports: InstancePorts,
  ) {
    const { start, onChange } = ports;
    this.version = servingIn(fn)?.version;
    this.responsiveness = new Responsiveness({
      ping: () => this.#ping(),
      patienceMs: PING_PATIENCE_MS,
      onChange,
    });
    this.started = start(fn, this.#killed.signal).then((process) => {
      process.client.fixHeaders(routerHeadersOf(fn));
      this.process = process;
      this.responsiveness.noteActivity();
      return process;
    });
  }

  get isIdle(): boolean {
    return this.calls === 0 && this.sockets.size === 0;
  }

  closeSockets(): void {
    for (const socket of this.sockets) socket.close(REPLACED);
  }

  stop(): void {
    if (!this.isStopping) this.process?.stop();
    this.isStopping = true;
  }

  kill(): void {
    this.#killed.abort();
  }

  async #ping(): Promise<void> {
    this.#probe ??= await this.ports.probeRequestFor(this.fn);
    const reply = await this.process?.client.send(this.#probe).reply;
    if (reply?.ended) await new Response(reply.body).bytes();
  }
}

/** The headers with which Fission's router identifies the function. */
function routerHeadersOf({ metadata }: FissionFunction): Record<string, string> {
  return {
    "x-fission-function-uid": metadata.uid ?? "",
    "x-fission-function-name": metadata.name,
    "x-fission-function-namespace": metadata.namespace,
    "x-fission-function-resourceversion": metadata.resourceVersion ?? "",
  };
}
