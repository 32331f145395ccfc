import { type AdapterSettings, describeLoadError, loadErrorSchema, SETTINGS_KEY } from "#fission/adapter.ts";
import { podTrouble } from "#fission/cluster/diagnosis.ts";
import { type Pod, Pods } from "#fission/cluster/pods.ts";
import { Secrets } from "#objects/core-kinds.ts";
import type { Kind, ObjectKey } from "#objects/store.ts";
import { ensure, retryOnConflict } from "#objects/writes.ts";
import type { Release } from "#operator/driver.ts";
import { defaults } from "#operator/objects.ts";
import { waitUntil } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import { Problem } from "#support/problem.ts";
import { withoutSecrets } from "#support/quoting.ts";
import { sha256Hex } from "#support/sha256.ts";
import { releaseMark } from "./builds.ts";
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

  async rollOut(release: Release, image: string, signal: AbortSignal): Promise<void> {
    const { store } = this.cluster;
    const { namespace } = release.key;
    const key = workloadKey(release.key);
    await this.#provideLogin(namespace);
    const secrets = await release.secretEnv();
    const secretName = await this.#storeSettings(release, image, secrets);
    const template = servingTemplate(release, { image, secretName });

    const isProven = JSON.stringify((await store.get(Deployments, key))?.spec.template ?? {}).includes(
      secretName,
    );
    try {
      if (!isProven)
        await this.#prove({ namespace, name: secretName }, template, Object.values(secrets), signal);
    } catch (error) {
      await store.delete(Secrets, { namespace, name: secretName });
      throw error;
    }
    await this.#switchTo(release, template);
    await this.#awaitSwitch(release, signal);
    const selection = { namespace, labels: ownedBy(release.uid) };
    await this.cluster.sweep(Secrets, selection, ({ metadata }) => metadata.name === secretName);
    await this.cluster.sweep(Pods, { namespace, labels: { ...selection.labels, ...inRole("candidate") } });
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
    { key, uid, program }: Release,
    image: string,
    secrets: Record<string, string>,
  ): Promise<string> {
    const { env, secretEnv, memoryMb, entrypoint = defaults.entrypoint } = program;
    const version = sha256Hex(JSON.stringify([uid, image, entrypoint, env, secretEnv, memoryMb])).slice(
      0,
      16,
    );
    const settings: AdapterSettings = {
      format: 1,
      version,
      entrypoint,
      env: { ...env, ...secrets },
      probeKey: crypto.randomUUID(),
      convention: "event",
    };
    const { metadata } = await ensure(this.cluster.store, Secrets, {
      metadata: { namespace: key.namespace, name: `sless-platform-${version}`, labels: ownedBy(uid) },
      immutable: true,
      data: { [SETTINGS_KEY]: Buffer.from(JSON.stringify(settings)).toString("base64") },
    });
    return metadata.name;
  }

  async #prove(
    { namespace, name }: ObjectKey,
    { metadata, spec }: PodTemplate,
    secrets: string[],
    signal: AbortSignal,
  ): Promise<void> {
    const { store } = this.cluster;
    // An earlier try's pod may still be ending, so each has a name of its own.
    const key = { namespace, name: `${name}-${crypto.randomUUID().slice(0, 5)}` };
    await store.create(Pods, {
      metadata: { ...key, labels: { ...metadata.labels, ...inRole("candidate") } },
      spec: {
        ...spec,
        restartPolicy: "Never",
        terminationGracePeriodSeconds: 0,
        activeDeadlineSeconds: 2 * START_SEC,
      } as Pod["spec"],
    });
    let pod: Pod | undefined;
    const hasLoaded = async (): Promise<boolean> => {
      pod = await store.get(Pods, key);
      const failure = pod ? loadFailureOf(pod) : "Its pod was removed.";
      if (failure)
        throw new Problem("load_failed", `The function does not load: ${withoutSecrets(failure, secrets)}`);
      return pod?.status?.containerStatuses?.[0]?.started === true;
    };
    try {
      if (await waitUntil(hasLoaded, START_SEC * 1000, signal)) return;
      throw new Problem(
        "load_failed",
        `The function did not load in ${START_SEC}s. ${(pod && podTrouble(pod)) ?? ""}`.trim(),
      );
    } finally {
      await store.delete(Pods, key);
    }
  }

  async #switchTo(release: Release, template: PodTemplate): Promise<void> {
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

function loadFailureOf(pod: Pod): string | undefined {
  const { state } = pod.status?.containerStatuses?.[0] ?? {};
  const ended = state?.terminated;
  // A first pull may fail by chance, so that counts only once Kubernetes backs off.
  if (!ended)
    return /ImagePullBackOff|InvalidImageName/.test(state?.waiting?.reason ?? "")
      ? podTrouble(pod)
      : undefined;
  const error = loadErrorSchema.safeParse(parseJson(ended.message)).data;
  return error
    ? describeLoadError(error)
    : (podTrouble(pod) ?? `Its process ended with code ${ended.exitCode}.`);
}
