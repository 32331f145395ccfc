// A function's Deployment, Service and autoscaler. The Deployment's annotations hold the function's record.

import type { Activation, LiveFunction, TriggerSettings } from "#functions/backend.ts";
import { concurrencyOf } from "#functions/concurrency.ts";
import { basePathOf, toRoute } from "#functions/function-route.ts";
import type { Route } from "#functions/route.ts";
import { settings as settingTable } from "#functions/settings.ts";
import { partOf, type Version, versionKey } from "#functions/version.ts";
import { type Capacity, MANY_CALLS } from "#invocation/capacity.ts";
import { servingAnnotation, servingIn } from "#invocation/serving.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import { languageNamed } from "#languages/index.ts";
import { type Deployment, Deployments, type PodTemplate, Services } from "#store/core-kinds.ts";
import { annotations, isCandidate, isRemoving, labels } from "#store/labels.ts";
import type { ApiObject, Labels, ObjectKey, ObjectStore } from "#store/store.ts";
import { isOff, setSwitch } from "#store/switches.ts";
import { modify, retryOnConflict } from "#store/writes.ts";
import { waitUntil } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import { memoize } from "#support/memoize.ts";
import { say } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import type { Cluster } from "./cluster.ts";
import { PORT } from "./contract.ts";
import { diagnosePods } from "./diagnosis.ts";
import { Autoscalers, FUNCTION, notes, workloadKey } from "./kinds.ts";
import { limitsIn, START_SEC, servingLabels, servingTemplate } from "./templates.ts";
import type { PodsVersion } from "./version-config-map.ts";

export const TARGET_CPU_PERCENT = 80;

export const OWN_SWITCHES = ["route", "schedule"] as const;

export function asideLabels(fn: ObjectKey): Labels {
  return { [labels.candidate]: "true", ...partOf(fn) };
}

function autoscalerSpec(name: string, { min, max }: { min: number; max: number }): object {
  const target = { type: "Utilization", averageUtilization: TARGET_CPU_PERCENT };
  // It rests while its Deployment has no replicas, so it keeps no function awake.
  return {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
    minReplicas: Math.max(min, 1),
    maxReplicas: max,
    // It would take away the pods that gateways add for calls that wait, so the operator scales down instead.
    behavior: { scaleDown: { selectPolicy: "Disabled" } },
    metrics: [{ type: "Resource", resource: { name: "cpu", target } }],
  };
}

/** A stored format. */
export interface FunctionRecord extends Omit<Activation, "version" | "serving"> {
  format: 1;
  version: string;
  style?: HandlerStyle;
  /** The calls that one pod takes at once. */
  concurrency?: number;
}

/** Release 0.1.20 wrote none. */
export function functionRecordIn({ metadata }: Deployment): FunctionRecord | undefined {
  const record = Object(parseJson(metadata.annotations?.[annotations.settings]));
  return record.format === 1 ? record : undefined;
}

export function ownTriggersIn({ metadata }: Deployment): TriggerSettings {
  return Object(parseJson(metadata.annotations?.[notes.triggers]));
}

export function scheduleSinceOf({ metadata }: Deployment): string | undefined {
  return metadata.annotations?.[annotations.scheduleSince] ?? metadata.creationTimestamp;
}

export function functionKeyOf({ metadata }: ApiObject): ObjectKey {
  return { namespace: metadata.namespace, name: metadata.labels?.[FUNCTION] ?? "" };
}

export function ownRoutesOf(deployments: Deployment[]): Route[] {
  return deployments.flatMap((deployment) => {
    const { route } = ownTriggersIn(deployment);
    return route
      ? [
          {
            ...toRoute(functionKeyOf(deployment), route),
            createdAt: deployment.metadata.creationTimestamp,
            isOff: isOff(deployment, "route"),
          },
        ]
      : [];
  });
}

export function liveFunctionOf(
  deployment: Deployment,
  versions: Version[],
  hasService: boolean,
): LiveFunction | undefined {
  const record = functionRecordIn(deployment);
  if (!record || isCandidate(deployment)) return undefined;
  const { metadata, spec } = deployment;
  const version = versions.find(({ name }) => name === record.version);
  const { route, schedule } = ownTriggersIn(deployment);
  return {
    uid: metadata.uid ?? "",
    createdAt: metadata.creationTimestamp,
    settings: {
      ...record.settings,
      runtime: languageNamed(version?.settings.runtime ?? record.settings.runtime)?.name ?? "",
      route,
      schedule,
    },
    version,
    previous: record.previous,
    serving: servingIn(deployment),
    isIntact: hasService && digestOf(spec.template.spec.containers[0]?.image) === digestOf(version?.image),
    flaw: version ? undefined : say("version_record_missing", { name: record.version }),
    expiresAt: record.expiresAt,
    removal: metadata.deletionTimestamp ? "deleted" : isRemoving(deployment) ? "marked" : undefined,
    isPlain: false,
    memoryMb: limitsIn(spec.template).memoryMb,
    triggers: {
      route,
      schedule,
      scheduleSince: scheduleSinceOf(deployment),
      basePath: route && basePathOf(route.url),
      isRouteOff: isOff(deployment, "route"),
      isScheduleOff: isOff(deployment, "schedule"),
    },
  };
}

/** An admission webhook may point the image at a mirror, which leaves its digest alone. */
function digestOf(image = ""): string | undefined {
  return image.split("@").at(-1);
}

export function recordAnnotation({
  version,
  settings,
  serving,
  ...rest
}: Activation): Record<string, string> {
  const { route, appRoute, schedule, restartsTtl, noTraffic, ...kept } = settings;
  const record: FunctionRecord = {
    format: 1,
    ...rest,
    version: version.name,
    style: version.loadReport.style,
    concurrency: concurrencyOf(version, settings),
    settings: { ...kept, verify: "auto" },
  };
  return { [annotations.settings]: JSON.stringify(record), ...servingAnnotation(serving) };
}

/**
 * Makes the function's Service and autoscaler, and then switches its Deployment in one write. With `isAside` they are
 * those of the version alone, and it is woken.
 */
export async function switchDeployment(
  cluster: Cluster,
  activation: Activation,
  { isAside = false } = {},
): Promise<{ before?: Deployment; after: Deployment }> {
  const { store } = cluster;
  const { version, settings } = activation;
  const { minScale, maxScale } = settings;
  const key = isAside ? versionKey(version.key, version.id) : version.key;
  const matchLabels = servingLabels(key);
  const metadata = {
    ...workloadKey(key),
    labels: { ...matchLabels, ...(isAside && asideLabels(version.key)) },
  };
  await cluster.put(Services, {
    metadata,
    spec: { selector: matchLabels, ports: [{ name: "http", port: 80, targetPort: PORT }] },
  });
  await putAutoscaler(cluster, key, maxScale, minScale);

  return retryOnConflict(async () => {
    const before = await store.get(Deployments, metadata);
    const marks = {
      ...recordAnnotation(activation),
      [notes.minScale]: String(minScale),
      [notes.maxScale]: String(maxScale),
    };
    // A selector cannot change, and that of release 0.1.20 has another label.
    const selector = before?.spec.selector ?? { matchLabels };
    const wanted: Deployment = {
      metadata: {
        ...metadata,
        ...before?.metadata,
        annotations: { ...before?.metadata.annotations, ...marks },
      },
      spec: {
        // Gateways and the autoscaler decide how many run, within these bounds.
        replicas: Math.min(Math.max(before?.spec.replicas ?? 0, minScale, Number(isAside)), maxScale),
        revisionHistoryLimit: 0,
        selector,
        strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
        template: selectedBy(selector, servingTemplate(version, settings.timeoutSec, key)),
      },
    };

    return {
      before,
      after: await (before ? store.update(Deployments, wanted) : store.create(Deployments, wanted)),
    };
  });
}

function selectedBy({ matchLabels }: Deployment["spec"]["selector"], template: PodTemplate): PodTemplate {
  return { ...template, metadata: { labels: { ...matchLabels, ...template.metadata.labels } } };
}

/** Gives the version's new image to the Deployments that run it. Their pods are replaced one by one. */
export async function replaceImage(store: ObjectStore, version: PodsVersion): Promise<void> {
  for (const key of [version.key, versionKey(version.key, version.id)])
    await modify(store, Deployments, workloadKey(key), (deployment) => {
      const { spec } = deployment;
      if (functionRecordIn(deployment)?.version !== version.name) return;
      spec.template = selectedBy(
        spec.selector,
        servingTemplate(version, limitsIn(spec.template).timeoutSec, key),
      );
    }).catch(ignoring("not_found"));
}

export async function switchBack(cluster: Cluster, before: Deployment): Promise<void> {
  const { [notes.minScale]: min, [notes.maxScale]: max } = before.metadata.annotations ?? {};
  await modify(cluster.store, Deployments, before.metadata, (deployment) => {
    // A switch may have been moved during the deploy.
    const switches = OWN_SWITCHES.map((type) => [type, !isOff(deployment, type)] as const);
    deployment.metadata.annotations = before.metadata.annotations;
    for (const [type, isOn] of switches) setSwitch(deployment, type, isOn);
    deployment.spec = before.spec;
  });
  await putAutoscaler(cluster, functionKeyOf(before), Number(max), Number(min));
}

async function putAutoscaler(cluster: Cluster, fn: ObjectKey, max: number, min: number): Promise<void> {
  const metadata = { ...workloadKey(fn), labels: servingLabels(fn) };
  if (max > 1)
    await cluster.put(Autoscalers, { metadata, spec: autoscalerSpec(metadata.name, { min, max }) });
  else await cluster.store.delete(Autoscalers, metadata);
}

export async function awaitSwitch(store: ObjectStore, fn: ObjectKey, signal: AbortSignal): Promise<void> {
  const hasSwitched = async (): Promise<boolean> => {
    const { metadata, spec, status = {} } = (await store.get(Deployments, workloadKey(fn))) ?? {};
    const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, observedGeneration = 0 } = status;
    const isUp = spec?.replicas === 0 || availableReplicas > 0;
    return observedGeneration >= (metadata?.generation ?? 1) && replicas === updatedReplicas && isUp;
  };
  if (await waitUntil(hasSwitched, START_SEC * 1000, signal)) return;
  throw new Problem("unavailable", (await diagnosePods(store, fn))?.cause ?? say("pods_being_replaced"));
}

export function idleMsOf(deployment: Deployment | undefined, usualMs: number): number {
  const seconds = deployment && functionRecordIn(deployment)?.settings.idleTimeoutSec;
  return seconds ? seconds * 1000 : usualMs;
}

const capacityIn = memoize(
  (deployment: Deployment): Capacity => ({
    concurrency: functionRecordIn(deployment)?.concurrency ?? MANY_CALLS,
    maxScale: Number(deployment.metadata.annotations?.[notes.maxScale]) || 1,
    timeoutMs: limitsIn(deployment.spec.template).timeoutSec * 1000,
  }),
);

/** A function that is too new to be known from memory has the usual one. */
export function capacityOf(deployment: Deployment | undefined): Capacity {
  if (deployment) return capacityIn(deployment);
  return { concurrency: MANY_CALLS, maxScale: 1, timeoutMs: settingTable.timeoutSec.default * 1000 };
}
