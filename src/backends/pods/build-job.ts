// A build is one pod. Its first container runs the tenant's install scripts, and has only the tenant's credentials. Its
// second starts once that has ended, runs nothing of the tenant's, and pushes the folder as a layer.
import { HAS_SERVER_VARIABLE, VARIABLES_VARIABLE } from "#languages/build-order.ts";
import type { BuildPlan } from "#languages/build-plan.ts";
import type { Metadata } from "#store/store.ts";
import { VARIABLES_KEY } from "./build-variables.ts";
import { TASK_FOLDER } from "./contract.ts";
import type { Job } from "./kinds.ts";
import { LOGIN_KEY, PUSH_SECRET } from "./logins.ts";
import type { PodsSettings } from "./settings.ts";
import { confinedContainer, confinedPod, variables } from "./templates.ts";

export interface BuildOrder {
  codeUrl: string;
  plan: BuildPlan;
  /** Runs the script that follows the plan's order. */
  command: string;
  /** Whether a Secret with the Job's name holds variables for it. */
  hasVariables: boolean;
  /** By digest. */
  base: string;
  tag: string;
  timeoutSec: number;
}

/** Long enough for an operator that restarts to read the log. */
const KEPT_SEC = 300;

const PUSH = `set -e
tar -cf /tmp/layer.tar -C / ${TASK_FOLDER.slice(1)}
case $(uname -m) in aarch64) arch=arm64 ;; *) arch=amd64 ;; esac
crane append --insecure="$INSECURE" --platform "linux/$arch" --base "$BASE" --new_layer /tmp/layer.tar --new_tag "$TAG"`;

/** The result, the installers' caches, and the result again as a layer. Each may take a build's disk limit. */
const SCRATCH_VOLUMES = ["task", "install-tmp", "push-tmp"];

export function buildJob(metadata: Metadata, order: BuildOrder, settings: PodsSettings): Job {
  const resources = {
    // Without a request of its own, the scheduler would look for a node that has the whole limit free.
    requests: { cpu: "100m", memory: "128Mi", "ephemeral-storage": "1Mi" },
    limits: {
      cpu: "1",
      memory: "1Gi",
      "ephemeral-storage": `${SCRATCH_VOLUMES.length * settings.buildDiskMb}Mi`,
    },
  };
  const secretKeyRef = { name: metadata.name, key: VARIABLES_KEY };
  const install = {
    ...confinedContainer,
    name: "install",
    image: order.base,
    command: ["/opt/sless/build"],
    env: [
      ...variables({
        ...settings.buildEnv,
        HOME: "/tmp",
        SLESS_CODE_URL: order.codeUrl,
        SLESS_BUILD_COMMAND: order.plan.order ? order.command : "",
        SLESS_BUILD_ORDER: JSON.stringify(order.plan.order ?? {}),
        SLESS_BUILD_REPORT: JSON.stringify(order.plan.report),
        [HAS_SERVER_VARIABLE]: "true",
      }),
      ...(order.hasVariables ? [{ name: VARIABLES_VARIABLE, valueFrom: { secretKeyRef } }] : []),
    ],
    resources,
    volumeMounts: [
      { name: "task", mountPath: TASK_FOLDER },
      { name: "install-tmp", mountPath: "/tmp" },
    ],
  };
  const push = {
    ...confinedContainer,
    name: "push",
    image: settings.craneImage,
    command: ["sh", "-c", PUSH.replaceAll("$", () => "$$")],
    env: variables({
      DOCKER_CONFIG: "/login",
      INSECURE: String(settings.isRegistryInsecure),
      BASE: order.base,
      TAG: order.tag,
    }),
    resources,
    volumeMounts: [
      { name: "task", mountPath: TASK_FOLDER, readOnly: true },
      { name: "push-tmp", mountPath: "/tmp" },
      { name: "login", mountPath: "/login", readOnly: true },
    ],
  };
  const volumes = [
    ...SCRATCH_VOLUMES.map((name) => ({ name, emptyDir: { sizeLimit: `${settings.buildDiskMb}Mi` } })),
    { name: "login", secret: { secretName: PUSH_SECRET, items: [{ key: LOGIN_KEY, path: "config.json" }] } },
  ];
  return {
    metadata,
    spec: {
      backoffLimit: 0,
      activeDeadlineSeconds: order.timeoutSec,
      ttlSecondsAfterFinished: KEPT_SEC,
      template: {
        metadata: { labels: metadata.labels },
        spec: {
          ...confinedPod,
          restartPolicy: "Never",
          terminationGracePeriodSeconds: 1,
          initContainers: [install],
          containers: [push],
          volumes,
        },
      },
    },
  };
}
