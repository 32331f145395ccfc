// The kinds that a tenant may use, with the schema and the forbidden fields of each.

import { z } from "zod";
import * as kinds from "#backends/fission/objects/kinds.ts";
import * as schemas from "#backends/fission/objects/schemas.ts";
import { validateSubpath } from "#functions/path-template.ts";
import { BROKER_TYPE } from "#queue/queues.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import type { ApiObject, Kind } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { isDataKey, isQueueName } from "#support/names.ts";
import { parseQuantity } from "#support/quantity.ts";
import { unless } from "#support/validation.ts";
import { validateSchedule } from "#triggers/cron.ts";
import {
  type Refusal,
  refusalIf,
  type TenantPolicy,
  validateImage,
  validateMemory,
  validateTenantPath,
  validateTimeout,
} from "./policy.ts";

export interface AllowedKind {
  kind: Kind;
  /** The schema of everything but `apiVersion`, `kind` and `metadata`. */
  body: z.ZodType<object>;
  refusals(object: ApiObject, policy: TenantPolicy): Refusal[];
}

function allow<T extends ApiObject>(
  kind: Kind<T>,
  shape: z.ZodRawShape,
  refusals: (object: T, policy: TenantPolicy) => Refusal[] = () => [],
): AllowedKind {
  return { kind, body: z.strictObject({ status: z.unknown().optional(), ...shape }), refusals };
}

/** Fission writes empty values back, so those count as unset. */
function asksForSomething(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.values(value).some(asksForSomething)
    : Boolean(value);
}

function never(field: string, value: unknown): Refusal[] {
  return refusalIf(field, asksForSomething(value) && say("not_allowed"));
}

function ownNamespace(field: string, namespace: string | undefined, { metadata }: ApiObject): Refusal[] {
  return refusalIf(field, Boolean(namespace) && namespace !== metadata.namespace && say("bad_queue_name"));
}

function memory(resources: kinds.Environment["spec"]["resources"], policy: TenantPolicy): Refusal[] {
  return (["requests", "limits"] as const).flatMap((bound) => {
    const bytes = parseQuantity(resources?.[bound]?.memory ?? 0) ?? 0;
    return refusalIf(`spec.resources.${bound}.memory`, validateMemory(bytes / 2 ** 20, policy));
  });
}

const dataKey = z.string().refine(isDataKey, say("bad_data_key"));
const immutable = z.boolean().optional();

export const allowedKinds: AllowedKind[] = [
  allow(kinds.Environments, { spec: schemas.environmentSpec }, ({ spec }, policy) => [
    ...refusalIf("spec.runtime.image", validateImage(spec.runtime.image, policy)),
    ...refusalIf("spec.builder.image", spec.builder?.image && validateImage(spec.builder.image, policy)),
    ...never("spec.runtime.podspec", spec.runtime.podspec),
    ...never("spec.runtime.container", spec.runtime.container),
    ...never("spec.builder.podspec", spec.builder?.podspec),
    ...never("spec.builder.container", spec.builder?.container),
    ...never("spec.imagepullsecret", spec.imagepullsecret),
    ...never("spec.allowAccessToExternalNetwork", spec.allowAccessToExternalNetwork),
    ...refusalIf(
      "spec.allowedFunctionsPerContainer",
      spec.allowedFunctionsPerContainer === "infinite" && say("infinite_not_allowed"),
    ),
    ...memory(spec.resources, policy),
  ]),

  allow(kinds.Packages, { spec: schemas.packageSpec, status: schemas.packageStatus.optional() }, (pkg) =>
    ownNamespace("spec.environment.namespace", pkg.spec.environment.namespace, pkg),
  ),

  allow(kinds.Functions, { spec: schemas.functionSpec }, (fn, policy) => [
    ...never("spec.podspec", fn.spec.podspec),
    ...refusalIf("spec.functionTimeout", validateTimeout(fn.spec.functionTimeout)),
    ...refusalIf(
      "spec.InvokeStrategy.ExecutionStrategy.ExecutorType",
      fn.spec.InvokeStrategy.ExecutionStrategy?.ExecutorType === "container" && say("container_not_allowed"),
    ),
    ...ownNamespace("spec.environment.namespace", fn.spec.environment.namespace, fn),
    ...ownNamespace("spec.package.packageref.namespace", fn.spec.package.packageref?.namespace, fn),
    ...(["secrets", "configmaps"] as const).flatMap((field) =>
      (fn.spec[field] ?? []).flatMap(({ namespace }, index) =>
        ownNamespace(`spec.${field}.${index}.namespace`, namespace, fn),
      ),
    ),
    ...memory(fn.spec.resources, policy),
  ]),

  allow(
    kinds.HttpTriggers,
    {
      spec: schemas.httpTriggerSpec.refine(
        (spec) => spec.relativeurl || spec.prefix,
        say("needs_url_or_prefix"),
      ),
    },
    ({ spec }) => [
      ...refusalIf("spec.relativeurl", spec.relativeurl && validateTenantPath(spec.relativeurl)),
      ...refusalIf("spec.prefix", spec.prefix && validateTenantPath(spec.prefix)),
      ...never("spec.host", spec.host),
      ...never("spec.createingress", spec.createingress),
      ...never("spec.ingressconfig", spec.ingressconfig),
    ],
  ),

  allow(
    kinds.TimeTriggers,
    { spec: schemas.timeTriggerSpec.extend({ cron: z.string().superRefine(unless(validateSchedule)) }) },
    ({ spec }) => refusalIf("spec.subpath", spec.subpath && validateSubpath(spec.subpath)),
  ),

  allow(kinds.WatchTriggers, { spec: schemas.watchTriggerSpec }, (trigger) =>
    ownNamespace("spec.namespace", trigger.spec.namespace, trigger),
  ),

  allow(kinds.QueueTriggers, { spec: schemas.queueTriggerSpec }, ({ spec }) => [
    ...refusalIf("spec.mqtkind", spec.mqtkind !== "keda" && say("needs_keda")),
    ...(["topic", "respTopic", "errorTopic"] as const).flatMap((field) => {
      const name = spec.messageQueueType === BROKER_TYPE && spec[field];
      return refusalIf(`spec.${field}`, name && !isQueueName(name) && say("bad_queue_name"));
    }),
    ...never("spec.metadata", spec.metadata),
    ...never("spec.podspec", spec.podspec),
    ...never("spec.secret", spec.secret),
  ]),

  allow(kinds.Canaries, { spec: schemas.canarySpec, status: schemas.canaryStatus.optional() }),

  allow(Secrets, {
    data: z.record(dataKey, z.base64()).optional(),
    type: z.literal("Opaque").optional(),
    immutable,
  }),

  allow(ConfigMaps, {
    data: z.record(dataKey, z.string()).optional(),
    binaryData: z.record(dataKey, z.base64()).optional(),
    immutable,
  }),
];
