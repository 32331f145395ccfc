// Fission's objects, with the checks of its CRDs and its webhook. The field names are Fission's, in its
// mixed spelling. Objects are strict because Kubernetes would silently drop a misspelt field. Fission
// writes a field that was left out back as "", 0, null or {}, so those pass wherever it may be left out.

import { z } from "zod";
import { httpMethods } from "#functions/route.ts";
import { say } from "#support/messages/index.ts";
import { isDnsLabel } from "#support/names.ts";
import { parseQuantity } from "#support/quantity.ts";
import { executorTypes, LITERAL_LIMIT_BYTES } from "./constants.ts";

const name = z.string().refine(isDnsLabel, say("bad_name", { limit: 63 }));
const count = z.int32().min(0);
const strings = z.record(z.string(), z.string());
const opaque = z.record(z.string(), z.unknown());
const reference = z.strictObject({ name, namespace: name });

const quantity = z
  .union([z.string(), z.int()])
  .refine((value) => parseQuantity(value) !== undefined, say("bad_quantity"));
const quantities = z.strictObject({ cpu: quantity, memory: quantity }).partial();
const resources = z.strictObject({ requests: quantities, limits: quantities }).partial();

export const environmentSpec = z
  .strictObject({
    builder: z
      .strictObject({ image: z.string(), command: z.string(), container: opaque, podspec: opaque })
      .partial(),
    poolsize: count,
    resources,
    allowedFunctionsPerContainer: z.enum(["single", "infinite"]),
    allowAccessToExternalNetwork: z.boolean(),
    terminationGracePeriod: count,
    keeparchive: z.boolean(),
    imagepullsecret: z.string(),
  })
  .partial()
  .extend({
    version: z.int().min(1).max(3),
    runtime: z.strictObject({
      image: z.string().min(1),
      container: opaque.optional(),
      podspec: opaque.optional(),
    }),
  });

export const archive = z
  .strictObject({
    type: z.enum(["", "literal", "url"]),
    literal: z
      .base64()
      .refine(
        (literal) => Buffer.byteLength(literal, "base64") <= LITERAL_LIMIT_BYTES,
        say("literal_too_large"),
      ),
    url: z.string(),
    checksum: z.strictObject({ type: z.enum(["", "sha256"]), sum: z.string() }).partial(),
  })
  .partial();

export const packageSpec = z.strictObject({
  environment: reference,
  source: archive.optional(),
  deployment: archive.optional(),
  buildcmd: z.string().optional(),
});

export const packageStatus = z
  .strictObject({
    buildstatus: z
      .enum(["", "pending", "running", "succeeded", "failed", "none"])
      .meta({ default: "pending" }),
    buildlog: z.string(),
    lastUpdateTimestamp: z.string().nullable(),
    conditions: z.array(opaque),
  })
  .partial();

const executionStrategy = z
  .strictObject({
    ExecutorType: z.enum(["", ...executorTypes]),
    MinScale: count,
    MaxScale: count,
    TargetCPUPercent: count.max(100),
    SpecializationTimeout: count,
    hpaMetrics: z.array(opaque),
    hpaBehavior: opaque,
  })
  .partial()
  .refine(
    ({ ExecutorType, MinScale = 0, MaxScale = 0 }) =>
      !ExecutorType || ExecutorType === "poolmgr" || (MaxScale > 0 && MinScale <= MaxScale),
    { path: ["MaxScale"], error: say("bad_max_scale") },
  );

/** A function of the container executor has neither Environment nor Package, and leaves these empty. */
const nameOrEmpty = z.union([z.literal(""), name]);

export const functionSpec = z
  .strictObject({
    secrets: z.array(reference).nullable(),
    configmaps: z.array(reference).nullable(),
    resources,
    functionTimeout: count,
    idletimeout: count,
    concurrency: count,
    requestsPerPod: count,
    onceOnly: z.boolean(),
    retainPods: count,
    podspec: opaque,
  })
  .partial()
  .extend({
    environment: z.strictObject({ name: nameOrEmpty.optional(), namespace: nameOrEmpty }),
    package: z
      .strictObject({
        packageref: z
          .strictObject({ name: nameOrEmpty, namespace: nameOrEmpty, resourceversion: z.string() })
          .partial(),
        functionName: z.string(),
      })
      .partial(),
    InvokeStrategy: z
      .strictObject({ StrategyType: z.enum(["", "execution"]), ExecutionStrategy: executionStrategy })
      .partial(),
  });

export const functionReference = z
  .strictObject({
    type: z.enum(["name", "function-weights"]),
    name: nameOrEmpty,
    functionweights: z.record(name, count.max(100)).nullish(),
  })
  .refine(
    (target) =>
      target.type === "name" ? target.name !== "" : Object.keys(target.functionweights ?? {}).length > 0,
    say("names_no_function"),
  );

const method = z.enum(httpMethods);
const methodOrEmpty = z.enum(["", ...httpMethods]);

export const httpTriggerSpec = z
  .strictObject({
    relativeurl: z.string(),
    prefix: z.string(),
    keepPrefix: z.boolean(),
    method: methodOrEmpty,
    methods: z.array(method),
    host: z.string(),
    createingress: z.boolean(),
    ingressconfig: z
      .strictObject({ host: z.string(), path: z.string(), tls: z.string(), annotations: strings.nullable() })
      .partial(),
  })
  .partial()
  .extend({ functionref: functionReference });

export const timeTriggerSpec = z.strictObject({
  cron: z.string(),
  functionref: functionReference,
  method: methodOrEmpty.meta({ default: "POST" }).optional(),
  subpath: z.string().meta({ default: "/" }).optional(),
});

export const watchTriggerSpec = z.strictObject({
  namespace: name,
  type: z.string(),
  functionref: functionReference,
  labelselector: strings.nullish(),
});

export const queueTriggerSpec = z
  .strictObject({
    functionref: functionReference,
    messageQueueType: z.string(),
    mqtkind: z.string(),
    respTopic: z.string(),
    errorTopic: z.string(),
    maxRetries: count,
    contentType: z.string(),
    pollingInterval: count,
    cooldownPeriod: count,
    minReplicaCount: count,
    maxReplicaCount: count,
    metadata: strings.nullable(),
    secret: z.string(),
    podspec: opaque,
  })
  .partial()
  .extend({ topic: z.string().min(1) });

export const canarySpec = z.strictObject({
  trigger: name,
  newfunction: name,
  oldfunction: name,
  weightincrement: count.max(100).optional(),
  duration: z.string().optional(),
  failurethreshold: count.max(100).optional(),
  failureType: z.string().optional(),
});

export const canaryStatus = z.strictObject({ status: z.string(), conditions: z.array(opaque) }).partial();

/** What Fission 1.24 and later report on every other kind. */
export const observedStatus = z
  .strictObject({ observedGeneration: z.int(), conditions: z.array(opaque) })
  .partial();
