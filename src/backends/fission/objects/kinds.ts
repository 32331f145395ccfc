// Only types come from the schemas, so that a provider starts without loading zod.

import type { z } from "zod";
import { kindOf } from "#store/core-kinds.ts";
import type { ApiObject, Kind } from "#store/store.ts";
import type * as schemas from "./schemas.ts";

export type Archive = z.infer<typeof schemas.archive>;
export type FunctionReference = z.infer<typeof schemas.functionReference>;

export interface Environment extends ApiObject {
  spec: z.infer<typeof schemas.environmentSpec>;
}

export interface Package extends ApiObject {
  spec: z.infer<typeof schemas.packageSpec>;
  status?: z.infer<typeof schemas.packageStatus>;
}

export interface FissionFunction extends ApiObject {
  spec: z.infer<typeof schemas.functionSpec>;
}

export interface HttpTrigger extends ApiObject {
  spec: z.infer<typeof schemas.httpTriggerSpec>;
}

export interface TimeTrigger extends ApiObject {
  spec: z.infer<typeof schemas.timeTriggerSpec>;
}

export interface WatchTrigger extends ApiObject {
  spec: z.infer<typeof schemas.watchTriggerSpec>;
}

export interface QueueTrigger extends ApiObject {
  spec: z.infer<typeof schemas.queueTriggerSpec>;
}

export interface Canary extends ApiObject {
  spec: z.infer<typeof schemas.canarySpec>;
  status?: z.infer<typeof schemas.canaryStatus>;
}

const fissionKind = <T extends ApiObject>(kind: string): Kind<T> => kindOf("fission.io/v1", kind);

export const Environments = fissionKind<Environment>("Environment");
export const Packages = fissionKind<Package>("Package");
export const Functions = fissionKind<FissionFunction>("Function");
export const HttpTriggers = fissionKind<HttpTrigger>("HTTPTrigger");
export const TimeTriggers = fissionKind<TimeTrigger>("TimeTrigger");
export const WatchTriggers = fissionKind<WatchTrigger>("KubernetesWatchTrigger");
export const QueueTriggers = fissionKind<QueueTrigger>("MessageQueueTrigger");
export const Canaries = fissionKind<Canary>("CanaryConfig");
