import { versionKey } from "#functions/version.ts";
import { notLoaded, type VersionWithSecrets } from "#functions/version-secrets.ts";
import { type LoadReport, loadErrorSchema, loadReportSchema } from "#languages/adapter.ts";
import { describeLoadError } from "#languages/load-error.ts";
import { ConfigMaps, type PodTemplate } from "#store/core-kinds.ts";
import { type Pod, Pods, podFailureOf } from "#store/pods.ts";
import { type Metadata, referenceTo } from "#store/store.ts";
import { waitUntil } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Cluster } from "./cluster.ts";
import { REPORT_MARK, REPORT_VARIABLE } from "./contract.ts";
import { evictionOf } from "./diagnosis.ts";
import { inRole } from "./kinds.ts";
import { CONTAINER, START_SEC, servingTemplate, variables } from "./templates.ts";
import type { PodsVersion } from "./version-config-map.ts";

/** The code may go on printing after the report. */
const LOG_LINES = 2000;

const TRIES = 3;

type Candidate = VersionWithSecrets & { version: PodsVersion };

/** Loads a version in a pod that gets no calls, and answers with what its adapter found. */
export async function loadCandidate(
  cluster: Cluster,
  candidate: Candidate,
  signal: AbortSignal,
): Promise<LoadReport> {
  for (let tries = 0; tries < TRIES; tries++) {
    const report = await tryLoading(cluster, candidate, signal);
    if (report) return report;
  }
  throw notLoaded(say("pod_removed"), candidate);
}

/** Resolves to nothing if the pod was evicted or deleted. */
async function tryLoading(
  cluster: Cluster,
  candidate: Candidate,
  signal: AbortSignal,
): Promise<LoadReport | undefined> {
  const { store } = cluster;
  const { version } = candidate;
  const { namespace, name } = versionKey(version.key, version.id);
  // An earlier try's pod may still be ending, so each has a name of its own.
  const key = { namespace, name: `${name}-${crypto.randomUUID().slice(0, 5)}` };
  let pod = await store.create(
    Pods,
    candidatePod(
      { ...key, ownerReferences: [referenceTo(ConfigMaps, version)] },
      servingTemplate(version, version.settings.timeoutSec),
    ),
  );
  let isGone = false;
  const isSettled = async (): Promise<boolean> => {
    const found = await store.get(Pods, key);
    pod = found ?? pod;
    isGone = !found || Boolean(pod.metadata.deletionTimestamp ?? evictionOf(pod));
    if (isGone) return true;
    const failure = loadFailureOf(pod);
    if (failure) throw notLoaded(failure, candidate);
    return pod.status?.containerStatuses?.[0]?.started === true;
  };
  try {
    if (await waitUntil(isSettled, START_SEC * 1000, signal))
      return isGone ? undefined : reportIn(await cluster.logTail(pod, CONTAINER, LOG_LINES));
    throw new Problem(
      "load_failed",
      `${say("pod_load_timed_out", { seconds: START_SEC })} ${podFailureOf(pod) ?? ""}`.trim(),
    );
  } finally {
    await store.delete(Pods, key);
  }
}

function candidatePod(own: Metadata, { metadata, spec }: PodTemplate): Pod {
  const containers = spec.containers.map((container) => ({
    ...container,
    env: [...(container.env ?? []), ...variables({ [REPORT_VARIABLE]: "1" })],
  }));
  return {
    metadata: { ...own, labels: { ...metadata.labels, ...inRole("candidate") } },
    spec: {
      ...spec,
      containers,
      restartPolicy: "Never",
      terminationGracePeriodSeconds: 0,
      activeDeadlineSeconds: 2 * START_SEC,
    } as Pod["spec"],
  };
}

/** The code's last output may have left its line open. */
function reportIn(log: string): LoadReport {
  const [, rest] = log.split(REPORT_MARK);
  return loadReportSchema.safeParse(parseJson(rest?.split("\n", 1)[0])).data ?? {};
}

function loadFailureOf(pod: Pod): string | undefined {
  const { state } = pod.status?.containerStatuses?.[0] ?? {};
  const ended = state?.terminated;
  if (!ended) return isPullHopeless(state?.waiting) ? podFailureOf(pod) : undefined;
  const error = loadErrorSchema.safeParse(parseJson(ended.message)).data;
  return error
    ? describeLoadError(error)
    : (podFailureOf(pod) ?? say("pod_process_ended", { code: ended.exitCode }));
}

/** The kubelet goes on trying, which outlasts a short outage of the registry, but not a refusal. */
function isPullHopeless({ reason = "", message = "" } = {}): boolean {
  return (
    reason === "InvalidImageName" ||
    (/ImagePull/.test(reason) && /\b40[13]\b|unauthorized|denied|not found/i.test(message))
  );
}
