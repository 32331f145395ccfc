import type { ArchiveLimits } from "#bundle/index.ts";
import type { FunctionRunner, InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { Unreachable } from "#store/kubernetes/failures.ts";
import type { Labels, ObjectKey, ObjectStore } from "#store/store.ts";
import type { Lock } from "#support/async.ts";
import { say } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import type { ArchiveStore } from "./archives.ts";
import type { Environment } from "./objects/kinds.ts";
import type { TenantPrefixing } from "./tenant-prefixing.ts";

/** Where functions are deployed: a platform, or a plain cluster that a provider reaches. */
export interface DeployTarget {
  store: ObjectStore;
  archives: ArchiveStore;
  prefixing: TenantPrefixing;
  lock: Lock;
  /** On a platform, whose gateway holds the calls that find no room, and whose scheduler takes the place of Fission's timer. */
  isPlatform?: boolean;
  /** Set where Fission itself runs the objects, and not the local engine. */
  isCluster?: boolean;
  /** Fission's router then counts calls in another way, which `cluster/function-generation.ts` allows for. */
  hasDynamicTenancy?: boolean;
  /** Images that take the place of the languages' own. `images.ts` has the rules. */
  images?: readonly string[];
  limits?: ArchiveLimits;
  /** The most that any one container may have. */
  maxMemoryMb?: number;
  /** Identifies the interpreter where it is the machine's own, and so may change while an image's name does not. */
  interpreterOf?(environment: Environment): Promise<string | undefined>;
  /** Fission leaves a deleted function's pods to idle out, and meanwhile they count against the quota. */
  removePods?(fn: ObjectKey): Promise<void>;

  /** Answers with nothing where functions cannot be called, as on a bare API server. */
  prober(): Promise<Prober | undefined>;
}

/** Calls to one function, which needs no route of its own. */
export interface ProbeConnection extends AsyncDisposable {
  call(call: InvokeRequest): Promise<InvokeResult>;
}

export interface Prober {
  readonly loadQueue?: LoadQueue;
  /** Anything that it stores for the purpose gets these labels, so that it can be cleared up after a crash. */
  reach(target: ObjectKey, marks: Labels): Promise<ProbeConnection>;
  /** Where callers come by triggers. Resolves once the router has learnt of every change of the namespace's triggers. */
  awaitTriggers?(fn: ObjectKey, signal: AbortSignal): Promise<void>;
}

/** A probe calls no handler, so one that a restarting router dropped can simply be repeated. */
export function asPassingFailure(error: unknown): InvokeResult {
  if (!(error instanceof RouterUnreachable || error instanceof Unreachable)) throw error;
  const failure = say("router_unreachable_cause");
  return { response: new Response(null, { status: 502 }), failure, retryable: true };
}

export function proberOf(runner: FunctionRunner & { loadQueue?: LoadQueue }): Prober {
  return {
    loadQueue: runner.loadQueue,
    reach: async (target) => ({
      call: (call) => runner.call(target, call).catch(asPassingFailure),
      async [Symbol.asyncDispose]() {},
    }),
  };
}

/** Thrown while the router restarts. With static tenancy, each sign-up restarts it. */
export class RouterUnreachable extends Problem {
  constructor(cause: unknown) {
    super("bad_gateway", say("router_unreachable"), { cause: messageOf(cause) });
  }
}

/** Where only a few versions at a time should be loaded in one Environment. */
export interface LoadQueue {
  awaitTurn(environment: ObjectKey, signal: AbortSignal): Promise<Disposable>;
}
