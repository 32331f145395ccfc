// The pods that run tenants' code.

import { versionKey } from "#functions/version.ts";
import type { PodTemplate } from "#store/core-kinds.ts";
import { formatKey, type Labels, type ObjectKey } from "#store/store.ts";
import { valueAt } from "#support/json.ts";
import { parseQuantity } from "#support/quantity.ts";
import { KEY_FOLDER, PORT, REQUEST_ID_VARIABLE, TASK_FOLDER, TIMEOUT_VARIABLE, USER } from "./contract.ts";
import { IMAGE_KEY_SECRET } from "./image-key.ts";
import { FUNCTION, inRole, ownedBy } from "./kinds.ts";
import { PULL_SECRET } from "./logins.ts";
import type { PodsVersion } from "./version-config-map.ts";

export const CONTAINER = "function";

/** What a pod may take to be scheduled, to pull its image and to load. */
export const START_SEC = 120;

export const LOST_NODE_TAINTS = ["node.kubernetes.io/unreachable", "node.kubernetes.io/not-ready"];

/** Kubernetes' restricted profile, and no way to the API server. */
export const confinedPod = {
  // A pod is replaced this soon after Kubernetes has given its node up. The default is five minutes.
  tolerations: LOST_NODE_TAINTS.map((key) => ({
    key,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 5,
  })),
  automountServiceAccountToken: false,
  enableServiceLinks: false,
  imagePullSecrets: [{ name: PULL_SECRET }],
  securityContext: {
    runAsNonRoot: true,
    runAsUser: USER,
    runAsGroup: USER,
    seccompProfile: { type: "RuntimeDefault" },
  },
};

export const confinedContainer = {
  imagePullPolicy: "IfNotPresent",
  securityContext: {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"] },
  },
};

export function variables(values: Record<string, string>): { name: string; value: string }[] {
  // Kubernetes would expand $(NAME).
  return Object.entries(values).map(([name, value]) => ({ name, value: value.replaceAll("$", () => "$$") }));
}

export function servingLabels({ name }: ObjectKey): Labels {
  return { ...inRole("serve"), [FUNCTION]: name };
}

/** How much longer than its timeout a call gets when its pod is told to end. */
const GRACE_SEC = 10;

/** The limits that a Deployment's pods have. */
export function limitsIn({ spec }: PodTemplate): { memoryMb: number; timeoutSec: number } {
  const memory = valueAt(spec.containers[0], "resources.limits.memory");
  return {
    memoryMb: (parseQuantity(String(memory)) ?? 0) / 2 ** 20,
    timeoutSec: Number(spec.terminationGracePeriodSeconds) - GRACE_SEC,
  };
}

const TMP_MB = 512;

/** By the path at which each is mounted. An image of release 0.1.20 is not encrypted, and has its code in place. */
function volumesOf({
  key,
  id,
  recipe,
}: PodsVersion): Record<string, { name: string; [source: string]: unknown }> {
  return {
    "/secrets/function/version": { name: "settings", secret: { secretName: versionKey(key, id).name } },
    "/tmp": { name: "tmp", emptyDir: { sizeLimit: `${TMP_MB}Mi` } },
    ...(recipe?.keyId && {
      [KEY_FOLDER]: { name: "image-key", secret: { secretName: IMAGE_KEY_SECRET } },
      [TASK_FOLDER]: { name: "task", emptyDir: { sizeLimit: `${recipe.diskMb + TMP_MB}Mi` } },
    }),
  };
}

/** The processor comes from the tenant's LimitRange. `key` is what its pods are called by. */
export function servingTemplate(version: PodsVersion, timeoutSec: number, key = version.key): PodTemplate {
  const { memoryMb } = version.settings;
  const volumes = volumesOf(version);
  const probe = (periodSeconds: number, waitSec: number): object => ({
    httpGet: { path: "/health", port: PORT },
    periodSeconds,
    failureThreshold: Math.ceil(waitSec / periodSeconds),
  });
  const container = {
    ...confinedContainer,
    name: CONTAINER,
    image: version.image ?? "",
    workingDir: TASK_FOLDER,
    env: variables({ HOME: "/tmp", SLESS_FUNCTION: formatKey(key), [TIMEOUT_VARIABLE]: String(timeoutSec) }),
    ports: [{ name: "http", containerPort: PORT }],
    resources: { requests: { memory: `${Math.min(memoryMb, 64)}Mi` }, limits: { memory: `${memoryMb}Mi` } },
    startupProbe: probe(1, START_SEC),
    // A handler that computes may leave the probes unanswered for as long as a call may take.
    readinessProbe: probe(5, timeoutSec + 5),
    livenessProbe: probe(10, timeoutSec + 20),
    volumeMounts: Object.entries(volumes).map(([mountPath, { name, secret }]) => ({
      name,
      mountPath,
      readOnly: secret !== undefined,
    })),
  };
  return {
    metadata: { labels: servingLabels(key) },
    spec: {
      ...confinedPod,
      topologySpreadConstraints: [
        {
          topologyKey: "kubernetes.io/hostname",
          maxSkew: 1,
          whenUnsatisfiable: "ScheduleAnyway",
          labelSelector: { matchLabels: servingLabels(key) },
          matchLabelKeys: ["pod-template-hash"],
        },
      ],
      terminationGracePeriodSeconds: timeoutSec + GRACE_SEC,
      containers: [container],
      volumes: Object.values(volumes),
    },
  };
}

/** The same pod, but for one call, after which it ends. */
export function runTemplate(
  { metadata, spec }: PodTemplate,
  run: { name: string; owner: string; eventJson: string; timeoutSec: number },
): PodTemplate {
  const containers = spec.containers.map(
    ({ startupProbe, readinessProbe, livenessProbe, ports, ...container }) => ({
      ...container,
      // The shell stays, since the first process of a container cannot be killed from inside.
      command: [
        "sh",
        "-c",
        'timeout -s KILL "$0" /opt/sless/serve; exit',
        String(run.timeoutSec + LOADING_SEC),
      ],
      env: variables({
        HOME: "/tmp",
        SLESS_EVENT: Buffer.from(run.eventJson).toString("base64"),
        [REQUEST_ID_VARIABLE]: run.name,
      }),
    }),
  );
  return {
    metadata: { labels: { ...metadata.labels, ...ownedBy(run.owner), ...inRole("run") } },
    // A run is never tried again, so its node gets Kubernetes' usual time to come back.
    spec: {
      ...spec,
      tolerations: undefined,
      restartPolicy: "Never",
      terminationGracePeriodSeconds: 1,
      containers,
    },
  };
}

const LOADING_SEC = 5;
