import type { WaitReason } from "#history/records.ts";
import type { ObjectKey } from "#store/store.ts";
import type { BodyStream } from "#support/http-client.ts";
import type { Problem } from "#support/problem.ts";
import type { Capacity } from "./capacity.ts";
import type { FunctionSocket } from "./function-socket.ts";

/** A `Headers`, or a `Map` with lower-case names and valid values, which costs far less. */
export interface CallHeaders extends Iterable<[name: string, value: string]> {
  get(name: string): string | null | undefined;
  has(name: string): boolean;
  set(name: string, value: string): void;
}

export interface Peer {
  address: string;
  port: number;
}

/** One request, as the function is to see it. */
export interface InvokeRequest {
  method: string;
  /** Starts with a slash, and includes the query. */
  path: string;
  /** The whole path that the caller asked for, without the query. The history has it in place of `path`. */
  callerPath?: string;
  /** The runner may add to these. */
  headers: CallHeaders;
  body?: Uint8Array | BodyStream;
  /** Asks the function for a WebSocket. It may answer with a plain response instead. */
  webSocket?: { maxMessageBytes: number };
  /** If its reason is a `Problem`, that is the call's outcome. */
  signal?: AbortSignal;
  /** What caused the call, unless someone made it directly. */
  trigger?: {
    type: "http" | "timer" | "queue" | "console" | "job" | "async";
    name?: string;
    attempt?: number;
  };
  /**
   * At the tenant's limits the call waits, until this signal aborts, rather than being refused. `begin` is called when
   * its turn has come, and may throw to give the turn up. Only a call that has begun is recorded.
   */
  turn?: { signal: AbortSignal; begin(): void };
  /** Told of each wait for an instance, when that ends. */
  onWait?(ms: number, reason: WaitReason): void;
  /** It came with the token of the function that it calls. */
  isOwn?: boolean;
  /** The other end of the caller's connection. */
  peer?: Peer;
  /** Set from the function's record, unless that is a plain Fission function. */
  capacity?: Capacity;
  /** Set once the version is chosen: the function's own name, or the one under which another version runs. */
  workload?: string;
  /**
   * For a runner that others can reach too: the key by which the adapter knows the invoker, the call's timeout, and
   * whether a rollout is about to edit the function. It is one object for each revision.
   */
  adapter?: { key: string; timeoutMs: number; isRollingOut?: boolean };
  /** Set for a route of Fission's that has weights. The runner then picks the function, and counts for its canary. */
  weighted?: { route: ObjectKey; weights: Record<string, number> };
  /** Set if the call must go through Fission's public router: the whole path by which that finds the route, and the query. */
  routerPath?: string;
}

export interface InvokeResult {
  /** It has no hop-by-hop headers. Its status is 101 if there is a socket. */
  response: Response;
  socket?: FunctionSocket;
  /** Set while a stream or a socket is still open. It resolves when that ends, with the cause if it broke off. */
  ended?: Promise<Problem | undefined>;
  /** The function that got the call, where that is known. */
  answeredBy?: ObjectKey;
  /** The number of the version that got the call, where the runner knows better than the function's record. */
  version?: number;
  /** Whether the call had to wait for the code to load, where that is known. */
  coldStart?: boolean;
  /** Why the function could not answer, where that is known. For its owner's eyes only. */
  failure?: string;
  /** Its process ended during the call, or may have. Another call in that process may be the cause. */
  crashed?: boolean;
  /** What the handler threw, even if its adapter or its framework then answered. For its owner's eyes only. */
  thrown?: string;
  /** Set if the call goes on working after its answer. It resolves when that has ended, with the cause if it failed. */
  settled?: Promise<string | undefined>;
  /** The cause is only a guess, and the same call may succeed later. */
  retryable?: boolean;
}

export const REQUEST_ID_HEADER = "x-request-id";

/** A path as it may be recorded or shown, since a query may hold the caller's secrets. */
export function withoutQuery(path: string): string {
  const query = path.indexOf("?");
  return query === -1 ? path : path.slice(0, query);
}

/** Calls functions: Fission's router, a function's pods, or the local engine. */
export interface FunctionRunner {
  /** It cannot pass on a body that is still arriving. */
  readonly needsWholeBody?: boolean;
  /** A function that fails gives a result too: 404 if it does not exist, and else a 5xx. Overload throws `rate_limited`. */
  call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult>;
}
