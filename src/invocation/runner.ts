import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import type { ObjectKey } from "#store/store.ts";
import { messageOf, Problem } from "#support/problem.ts";

/** A `Headers`, or a `Map` with lower-case names and valid values, which costs far less. */
export interface CallHeaders extends Iterable<[name: string, value: string]> {
  get(name: string): string | null | undefined;
  has(name: string): boolean;
  set(name: string, value: string): void;
}

/** One request, as the function is to see it. */
export interface InvokeRequest {
  method: string;
  /** Starts with a slash, and includes the query. */
  path: string;
  /** The runner may add to these. */
  headers: CallHeaders;
  body?: Uint8Array;
  signal?: AbortSignal;
  /** What caused the call, unless someone made it directly. */
  trigger?: { type: "http" | "timer" | "queue" | "console" | "job"; name?: string };
}

/** A call that goes by its route, which picks the function. */
export interface TriggerCall extends InvokeRequest {
  /** What a cluster's router is sent: the whole path as routes are stored (`/fn/<namespace>/…`), and the query. */
  storedPath: string;
}

export interface InvokeResult {
  response: Response;
  /** The function that got the call, where that is known. */
  answeredBy?: ObjectKey;
  /** Whether the call had to wait for the code to load, where that is known. */
  coldStart?: boolean;
  /** Why the function could not answer, where that is known. For its owner's eyes only. */
  failure?: string;
  /** Says that the failure is no more than a guess, and may pass by itself. */
  retryable?: boolean;
}

/** As while the router restarts, which with static tenancy it does at every sign-up. */
export class RouterUnreachable extends Problem {
  constructor(cause: unknown) {
    super("bad_gateway", "Fission's router cannot be reached.", { cause: messageOf(cause) });
  }
}

/** Where only a few versions at a time should be loaded in one Environment. */
export interface LoadQueue {
  awaitTurn(environment: ObjectKey, signal: AbortSignal): Promise<Disposable>;
}

/** Whatever runs Fission's objects: its router on a cluster, or the local engine. */
export interface FunctionRunner {
  readonly loadQueue?: LoadQueue;

  /** A function that fails is an answer too: 404 if there is none, else 500, as from Fission's router. */
  call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult>;

  /** Calls one of a `function-weights` trigger's functions, and counts the answer towards its canary. */
  callTrigger(trigger: HttpTrigger, call: TriggerCall): Promise<InvokeResult>;
}
