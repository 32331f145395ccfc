// A build is one pod. Its first container runs the tenant's install scripts, and has only the tenant's credentials. Its
// second starts once that has ended, runs nothing of the tenant's, and pushes the encrypted result as a layer.
import {
  CACHE_SIZE_VARIABLE,
  cacheMbWithin,
  HAS_SERVER_VARIABLE,
  VARIABLES_VARIABLE,
} from "#languages/build-order.ts";
import type { Metadata } from "#store/store.ts";
import { IMAGE_KEY, VARIABLES_KEY } from "./build-secret.ts";
import { CACHE_LAYER_FOLDER, KEY_VARIABLE, LAYER_FOLDER, NEW_CACHE_FOLDER, TASK_FOLDER } from "./contract.ts";
import type { Job } from "./kinds.ts";
import { LOGIN_KEY, PUSH_SECRET } from "./logins.ts";
import type { Recipe } from "./recipe.ts";
import type { PodsSettings } from "./settings.ts";
import { confinedContainer, confinedPod, variables } from "./templates.ts";

export interface BuildOrder extends Recipe {
  /** The base image with the function's build cache on top, if an earlier build left one. */
  cacheImage?: string;
  codeUrl: string;
  timeoutSec: number;
}

/** Long enough for an operator that restarts to read the log. */
const KEPT_SEC = 300;

/** With a link, tar stores the link. So nothing of this container's gets into the layer. */
export const PUSH = `set -e -o pipefail
case $(uname -m) in aarch64) arch=arm64 ;; *) arch=amd64 ;; esac
push() {
  tar -cf - -C "$ROOT" "$1" |
    crane append --insecure="$INSECURE" --platform "linux/$arch" --base "$BASE" --new_layer - --new_tag "$2"
}
if [ -n "$CACHE_TAG" ] && [ -f "$ROOT${CACHE_LAYER_FOLDER}/cache.enc" ]; then
  push ${CACHE_LAYER_FOLDER.slice(1)} "$CACHE_TAG" || echo "The build's cache was not kept."
fi
push ${LAYER_FOLDER.slice(1)} "$TAG"`;

/** The result, the installers' caches, and the result again as a layer. Each may take a build's disk limit. */
const SCRATCH_VOLUMES = ["task", "tmp", "layer"];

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
  const fromSecret = (name: string, key: string): object => ({
    name,
    valueFrom: { secretKeyRef: { name: metadata.name, key } },
  });
  const install = {
    ...confinedContainer,
    name: "install",
    image: order.cacheImage ?? order.base,
    command: ["/opt/sless/build-layer"],
    env: [
      ...variables({
        ...settings.buildEnv,
        HOME: "/tmp",
        SLESS_CODE_URL: order.codeUrl,
        SLESS_BUILD_COMMAND: order.command,
        [HAS_SERVER_VARIABLE]: "true",
        [CACHE_SIZE_VARIABLE]: String(cacheMbWithin(settings.buildDiskMb)),
      }),
      fromSecret(KEY_VARIABLE, IMAGE_KEY),
      ...(order.source.hasVariables ? [fromSecret(VARIABLES_VARIABLE, VARIABLES_KEY)] : []),
    ],
    resources,
    volumeMounts: [
      { name: "task", mountPath: TASK_FOLDER },
      { name: "tmp", mountPath: "/tmp" },
      { name: "layer", mountPath: LAYER_FOLDER },
      { name: "cache", mountPath: NEW_CACHE_FOLDER },
    ],
  };
  const push = {
    ...confinedContainer,
    name: "push",
    image: settings.craneImage,
    command: ["sh", "-c", PUSH.replaceAll("$", () => "$$")],
    env: variables({
      ROOT: "/",
      DOCKER_CONFIG: "/login",
      INSECURE: String(settings.isRegistryInsecure),
      BASE: order.base,
      TAG: order.tag,
      CACHE_TAG: order.cacheTag ?? "",
    }),
    resources,
    volumeMounts: [
      { name: "layer", mountPath: LAYER_FOLDER, readOnly: true },
      { name: "cache", mountPath: CACHE_LAYER_FOLDER, readOnly: true },
      { name: "login", mountPath: "/login", readOnly: true },
    ],
  };
  const volumes = [
    ...[...SCRATCH_VOLUMES, "cache"].map((name) => ({
      name,
      emptyDir: { sizeLimit: `${settings.buildDiskMb}Mi` },
    })),
    { name: "login", secret: { secretName: PUSH_SECRET, items: [{ key: LOGIN_KEY, path: "config.json" }] } },
  ];
  return {
    metadata,
    spec: {
      // Until its Secret is there. A pod that misses one waits ten seconds for its next try.
      suspend: true,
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

export function installImageOf({ spec }: Job): string | undefined {
  return Object(spec.template).spec?.initContainers?.[0]?.image;
}
