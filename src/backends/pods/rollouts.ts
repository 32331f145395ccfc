import { Pods } from "#backends/fission/cluster/pods.ts";
import type { Release } from "#controller/driver.ts";
import { entrypointOf } from "#functions/entrypoint.ts";
import { type AdapterSettings, type LoadReport, loadReportSchema, SETTINGS_KEY } from "#languages/adapter.ts";
import { Secrets } from "#store/core-kinds.ts";
import type { Kind, ObjectKey } from "#store/store.ts";
import { ensure, retryOnConflict } from "#store/writes.ts";
import { waitUntil } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { releaseMark } from "./builds.ts";
import { loadCandidate } from "./candidate.ts";
import type { Cluster } from "./cluster.ts";
import { PORT } from "./contract.ts";
import { diagnosePods } from "./diagnosis.ts";
import {
  Autoscalers,
  type Deployment,
  Deployments,
  FUNCTION,
  inRole,
  notes,
  ownedBy,
  type PodTemplate,
  Services,
} from "./kinds.ts";
import { PULL_SECRET, provideLogin } from "./logins.ts";
import type { PodsSettings } from "./settings.ts";
import { START_SEC, servingLabels, servingTemplate } from "./templates.ts";

const TARGET_CPU_PERCENT = 80;

/** Of a function's Deployment, Service and autoscaler. A Service's name cannot start with a digit. */
export function workloadKey({ namespace, name }: ObjectKey): ObjectKey {
  return { namespace, name: `fn-${name}` };
}

/**
 * Puts an image to work. A pod of its own shows that a version loads before the Deployment hears of it, so
 * the Deployment only ever holds versions that do, wherever the operator stops.
 */
export class Rollouts {
  constructor(
    private readonly cluster: Cluster,
    private readonly settings: PodsSettings,
  ) {}

  async serves(release: Release): Promise<boolean> {
    const { store } = this.cluster;
    const key = workloadKey(release.key);
    const [deployment, service] = await Promise.all([store.get(Deployments, key), store.get(Services, key)]);
    await this.#provideLogin(key.namespace);
    return (
      service !== undefined && deployment?.metadata.annotations?.[notes.release] === releaseMark(release)
    );
  }

  async rollOut(release: Release, image: string, signal: AbortSignal): Promise<LoadReport> {
    const { store } = this.cluster;
    const { namespace } = release.key;
    const key = workloadKey(release.key);
    await this.#provideLogin(namespace);
    const secrets = await release.secretEnv();
    const secretName = await this.#storeSettings(release, image, secrets);
    const template = servingTemplate(release, { image, secretName });

    const candidate = { key: { namespace, name: secretName }, template, secrets: Object.values(secrets) };
    const report =
      reportIfRunning(await store.get(Deployments, key), secretName) ??
      (await loadCandidate(this.cluster, candidate, signal).catch(async (error) => {
        await store.delete(Secrets, candidate.key);
        throw error;
      }));
    await this.#switchTo(release, template, report);
    await this.#awaitSwitch(release, signal);
    const selection = { namespace, labels: ownedBy(release.uid) };
    await this.cluster.sweep(Secrets, selection, ({ metadata }) => metadata.name === secretName);
    await this.cluster.sweep(Pods, { namespace, labels: { ...selection.labels, ...inRole("candidate") } });
    return report;
  }

  async remove({ namespace, uid }: ObjectKey & { uid: string }): Promise<void> {
    const kinds: Kind[] = [Autoscalers, Services, Deployments, Pods, Secrets];
    for (const kind of kinds) await this.cluster.sweep(kind, { namespace, labels: ownedBy(uid) });
  }

  #provideLogin(namespace: string): Promise<void> {
    const { registry, pullLogin } = this.settings;
    return provideLogin(this.cluster.store, { namespace, name: PULL_SECRET }, registry, pullLogin);
  }

  /** The name tells versions apart, and gives away no secret: theirs counts by the random name of its source. */
  async #storeSettings(
    { key, uid, program, code }: Release,
    image: string,
    secrets: Record<string, string>,
  ): Promise<string> {
    const { env, secretEnv, memoryMb, timeoutSec, handlerStyle: style } = program;
    const entrypoint = entrypointOf(program, await code());
    const identity = [uid, image, entrypoint, style, env, secretEnv, memoryMb, timeoutSec];
    const version = sha256Hex(JSON.stringify(identity)).slice(0, 16);
    const settings: AdapterSettings = {
      format: 1,
      version,
      entrypoint,
      env: { ...env, ...secrets },
      probeKey: crypto.randomUUID(),
      convention: "event",
      style,
      function: { namespace: key.namespace, name: key.name, memoryMb, timeoutSec },
    };
    const { metadata } = await ensure(this.cluster.store, Secrets, {
      metadata: { namespace: key.namespace, name: `sless-platform-${version}`, labels: ownedBy(uid) },
      immutable: true,
      data: { [SETTINGS_KEY]: Buffer.from(JSON.stringify(settings)).toString("base64") },
    });
    return metadata.name;
  }

  async #switchTo(release: Release, template: PodTemplate, report: LoadReport): Promise<void> {
    const { cluster } = this;
    const { store } = cluster;
    const { min, max } = release.scale;
    const selector = servingLabels(release.uid);
    const metadata = { ...workloadKey(release.key), labels: { ...selector, [FUNCTION]: release.key.name } };
    await cluster.put(Services, {
      metadata,
      spec: { selector, ports: [{ name: "http", port: 80, targetPort: PORT }] },
    });
    if (max > 1) await cluster.put(Autoscalers, { metadata, spec: autoscalerSpec(metadata.name, max) });
    else await store.delete(Autoscalers, metadata);

    await retryOnConflict(async () => {
      const current = await store.get(Deployments, metadata);
      const marks = {
        [notes.release]: releaseMark(release),
        [notes.loadReport]: JSON.stringify(report),
        [notes.minScale]: String(min),
        [notes.maxScale]: String(max),
      };
      const wanted: Deployment = {
        metadata: {
          ...metadata,
          ...current?.metadata,
          annotations: { ...current?.metadata.annotations, ...marks },
        },
        spec: {
          // Gateways and the autoscaler decide how many run, within these bounds.
          replicas: Math.min(Math.max(current?.spec.replicas ?? 0, min), max),
          revisionHistoryLimit: 0,
          selector: { matchLabels: selector },
          strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
          template,
        },
      };
      await (current ? store.update(Deployments, wanted) : store.create(Deployments, wanted));
    });
  }

  async #awaitSwitch({ key }: Release, signal: AbortSignal): Promise<void> {
    const { store } = this.cluster;
    const hasSwitched = async (): Promise<boolean> => {
      const { metadata, spec, status = {} } = (await store.get(Deployments, workloadKey(key))) ?? {};
      const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status;
      const isUp = spec?.replicas === 0 || availableReplicas > 0;
      return (
        (status.observedGeneration ?? 0) >= (metadata?.generation ?? 1) &&
        replicas === updatedReplicas &&
        isUp
      );
    };
    if (await waitUntil(hasSwitched, START_SEC * 1000, signal)) return;
    throw new Problem(
      "unavailable",
      (await diagnosePods(store, key))?.cause ?? "Its pods are still being replaced.",
    );
  }
}

/** A Deployment holds only versions that have loaded, so one that it holds needs no candidate. */
function reportIfRunning(deployment: Deployment | undefined, secretName: string): LoadReport | undefined {
  if (!deployment || !JSON.stringify(deployment.spec.template).includes(secretName)) return undefined;
  return (
    loadReportSchema.safeParse(parseJson(deployment.metadata.annotations?.[notes.loadReport])).data ?? {}
  );
}

function autoscalerSpec(name: string, maxReplicas: number): object {
  const target = { type: "Utilization", averageUtilization: TARGET_CPU_PERCENT };
  // It rests while its Deployment has no replicas, so it keeps no function awake.
  return {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
    minReplicas: 1,
    maxReplicas,
    metrics: [{ type: "Resource", resource: { name: "cpu", target } }],
  };
}
