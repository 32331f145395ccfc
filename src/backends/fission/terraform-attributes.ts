// Fission's objects as attributes of the `fission` provider. The provider reads them and an export writes them, so
// that applying an export changes nothing.

import type { Labels } from "#store/store.ts";
import { pickBy } from "#support/records.ts";
import { functionDefaults as defaults } from "./objects/constants.ts";
import type { Environment, FissionFunction, HttpTrigger, TimeTrigger } from "./objects/kinds.ts";
import { routeOf } from "./routes.ts";
import { cronOf } from "./time-trigger.ts";

/** All but the labels that sless and Fission set. */
export function ownersLabels(labels: Labels = {}): Labels {
  return pickBy(labels, (_, key) => !/(^|\.)(sless|fission)\.io\//.test(key));
}

interface Container {
  name: string;
  image?: string;
  ports?: { name?: string; containerPort?: number }[];
}

export function containersIn(spec: FissionFunction["spec"] | undefined): Container[] {
  return Array.isArray(spec?.podspec?.containers) ? spec.podspec.containers : [];
}

export function functionAttributes({ spec }: FissionFunction) {
  const strategy = spec.InvokeStrategy.ExecutionStrategy ?? {};
  const container = strategy.ExecutorType === "container" ? containersIn(spec)[0] : undefined;
  return {
    environment: spec.environment.name || null,
    package_name: spec.package.packageref?.name || null,
    entrypoint: spec.package.functionName || null,
    executor_type: strategy.ExecutorType || "poolmgr",
    image: container?.image ?? null,
    port: container?.ports?.[0]?.containerPort ?? null,
    ...limitAttributes(spec),
    ...computeAttributesOf(spec.resources),
    secrets: (spec.secrets ?? []).map(({ name }) => name),
    configmaps: (spec.configmaps ?? []).map(({ name }) => name),
  };
}

function limitAttributes(spec: FissionFunction["spec"]) {
  const strategy = spec.InvokeStrategy.ExecutionStrategy ?? {};
  return {
    min_scale: strategy.MinScale ?? 0,
    max_scale: strategy.MaxScale || 1,
    target_cpu_percent: strategy.TargetCPUPercent || null,
    specialization_timeout: strategy.SpecializationTimeout || defaults.specializationTimeout,
    function_timeout: spec.functionTimeout || defaults.functionTimeout,
    idle_timeout: spec.idletimeout ?? defaults.idleTimeout,
    concurrency: spec.concurrency || defaults.concurrency,
    requests_per_pod: spec.requestsPerPod || defaults.requestsPerPod,
  };
}

export function computeAttributesOf(resources: Environment["spec"]["resources"]) {
  return {
    min_cpu: resources?.requests?.cpu?.toString() ?? null,
    max_cpu: resources?.limits?.cpu?.toString() ?? null,
    min_memory: resources?.requests?.memory?.toString() ?? null,
    max_memory: resources?.limits?.memory?.toString() ?? null,
  };
}

export function routeAttributes(spec: HttpTrigger["spec"]) {
  const { path, isPrefix, methods } = routeOf(spec);
  const { type, name, functionweights } = spec.functionref;
  return {
    function: type === "name" ? name : null,
    function_weights: type === "name" ? null : (functionweights ?? null),
    url: isPrefix ? null : path,
    prefix: isPrefix ? path : null,
    keep_prefix: spec.keepPrefix ?? false,
    methods,
    create_ingress: spec.createingress ?? false,
    host: spec.ingressconfig?.host || null,
  };
}

export function scheduleAttributes(trigger: TimeTrigger) {
  const { spec } = trigger;
  return {
    function: spec.functionref.name,
    cron: cronOf(trigger),
    method: spec.method || "POST",
    subpath: spec.subpath || "/",
  };
}
