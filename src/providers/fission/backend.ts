import type { ArchiveStore } from "#backends/fission/archives.ts";
import type { SimpleFunctions } from "#functions/deploy-request.ts";
import type { FunctionRoute } from "#functions/function-route.ts";
import type { RoutePattern } from "#functions/route.ts";
import { notConfigured } from "#providers/common/platform.ts";
import type { RouteMoves } from "#providers/common/route-moves.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import type { Lock } from "#support/async.ts";
import type * as tf from "#terraform-plugin/index.ts";
import type { RouteClaims } from "./route-claims.ts";

/** What resources work with: a cluster, or a platform that holds one namespace for the token's tenant. */
export interface Backend {
  isPlatform: boolean;
  /** The default on a cluster, and the only one on a platform. */
  namespace: string;
  store: ObjectStore;
  archives: ArchiveStore;
  lock: Lock;
  functions(): Promise<SimpleFunctions>;
  /** Where routes answer. */
  baseUrl: string;
  /** Where a platform gives each function a host of its own. */
  appUrlPattern?: string | null;
  /** Kinds that would be stored, but not run. */
  idleKinds: string[];
  /** The types of MessageQueueTrigger that are run all the same. */
  queueTypes?: string[];
  /** Why Fission would ignore what is put in this namespace, where that can be found out. */
  whyIgnored?(namespace: string): Promise<string | undefined>;
  /** Why a pooled function would stop answering in this namespace. */
  whyPodsFillUp?(namespace: string): Promise<string | undefined>;
  /** Waits briefly for a router that learns of routes in its own time. It never fails. */
  awaitRoute?(route: RoutePattern, signal: AbortSignal): Promise<void>;
  /** The same for a simple function's own route. It fails if the router is seen not to learn of it. */
  awaitFunctionRoute?(fn: ObjectKey, route: FunctionRoute, signal: AbortSignal): Promise<void>;
}

export interface Client {
  /** Missing during a plan in which the provider's own settings are not known yet. */
  backend?: Backend;
  claims: RouteClaims;
  moves: RouteMoves;
}

export type Context = tf.ResourceContext<Client>;

export function backendOf({ client }: tf.Context<Client>): Backend {
  if (client.backend) return client.backend;
  throw notConfigured();
}
