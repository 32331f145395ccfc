import { functionDefaults } from "#backends/fission/objects/constants.ts";
import { partOf } from "#functions/version.ts";
import { notLoaded, type VersionWithSecrets } from "#functions/version-secrets.ts";
import { type LoadReport, PROBE_HEADER, probeAnswerSchema } from "#languages/adapter.ts";
import { describeLoadError } from "#languages/load-error.ts";
import type { ObjectKey } from "#store/store.ts";
import { backoff, pause, withDeadline } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblem, isTimeout, Problem } from "#support/problem.ts";
import type { ProbeConnection, Prober } from "./deploy-target.ts";

interface Subject extends VersionWithSecrets {
  /** The function itself, or its candidate. */
  target: ObjectKey;
}

const TIMEOUT_MS = (functionDefaults.specializationTimeout + 30) * 1000;

/**
 * Asks the adapter, never the handler, until it reports that this version is loaded. A router takes a
 * moment to learn of a change, so another answer means "not yet", unless it comes with a cause.
 */
export async function awaitVersion(
  prober: Prober,
  subject: Subject,
  cancelled: AbortSignal,
): Promise<LoadReport> {
  const { target, version } = subject;
  const environment = { namespace: target.namespace, name: version.environment ?? "" };
  let lastSeen = say("probe_behind_others");
  try {
    using _turn = await prober.loadQueue?.awaitTurn(environment, cancelled);
    const signal = withDeadline(cancelled, TIMEOUT_MS);
    await using connection = await prober.reach(target, partOf(version.key));
    lastSeen = say("probe_unanswered");
    for (let attempt = 1; ; attempt++) {
      const seen = await probe(connection, subject, signal).catch(explainOverload);
      if (typeof seen !== "string") return seen;
      lastSeen = seen;
      await pause(backoff(attempt, 10, 500), signal);
    }
  } catch (error) {
    if (!isTimeout(error)) throw error;
    throw new Problem("load_failed", coded("load_timed_out", { cause: lastSeen.replace(/\.$/, "") }));
  }
}

/** Calls may keep every instance busy for longer than a probe is let wait, which says nothing against the version. */
function explainOverload(error: unknown): string {
  if (!isProblem(error, "rate_limited")) throw error;
  return say("probe_instances_busy");
}

/** Why the live version of a simple function does not load, if that is what is wrong with it. */
export async function loadErrorOf(
  prober: Prober,
  subject: Subject,
  signal: AbortSignal,
): Promise<string | undefined> {
  await using connection = await prober.reach(subject.target, partOf(subject.target));
  return await probe(connection, subject, signal).then(
    () => undefined,
    (error) => (isProblem(error, "load_failed") ? error.message : undefined),
  );
}

/** Answers with the adapter's report once the version has loaded, or else says what it saw instead. */
async function probe(
  connection: ProbeConnection,
  subject: Subject,
  signal: AbortSignal,
): Promise<LoadReport | string> {
  const { version, secrets } = subject;
  const headers = new Headers({ [PROBE_HEADER]: secrets.adapter.probeKey });
  const { response, failure, retryable } = await connection.call({
    method: "GET",
    path: "/",
    headers,
    signal,
  });
  const answer = probeAnswerSchema.safeParse(parseJson(await response.text())).data;
  signal.throwIfAborted();
  if (failure && retryable) return failure;
  if (failure) throw notLoaded(failure, subject);
  if (!answer) return say("probe_last_status", { status: response.status });
  if (answer.version !== version.id) return say("probe_older_version");
  if (answer.error) throw notLoaded(describeLoadError(answer.error), subject);
  return { style: answer.style ?? "fission", warnings: answer.warnings };
}
