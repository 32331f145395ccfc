// Why a build did not succeed, and whether another try could.

import type { Pod } from "#store/pods.ts";
import { say } from "#support/messages/index.ts";
import { CODE_UNREACHABLE } from "./contract.ts";
import { evictionOf, hasOverfilledDisk } from "./diagnosis.ts";
import type { PodsSettings } from "./settings.ts";

export interface BuildFailure {
  /** One line. */
  cause: string;
  log?: string;
  /** Set if neither the code nor its settings are to blame. */
  isInterruption?: boolean;
}

const LOST = "ECONN[A-Z]+|E[A-Z]*TIMEDOUT|ERR_SOCKET_TIMEOUT|EAI_AGAIN|E(?:NET|HOST)UNREACH";
const BUSY = "(?:5\\d\\d|429)";

/**
 * How each installer says that its index did not answer. A build's own scripts may fail to connect too, so only the
 * installers' own wording counts. A host that has no address is more likely misspelled than away.
 */
const INDEX_AWAY = [
  `^npm (?:error|ERR!) code (?:E${BUSY}|${LOST})$`,
  `ERR_PNPM_(?:FETCH_${BUSY}|META_FETCH_FAIL.*(?:${LOST}))`,
  `^error .*(?:Request failed \\\\?"${BUSY}|https?://\\S+: .*(?:${LOST})|Error: connect (?:${LOST}))`,
  `YN00\\d\\d: .*(?:RequestError: .*(?:${LOST})|Response Code\\W+${BUSY})`,
  "^(?:Could not fetch URL|ERROR: Could not install packages due to) " +
    `(?!.*(?:SSLError|not known)).*(?:Max retries exceeded|timed out|${BUSY} (?:Server|Client) Error)`,
  `^\\s*ERROR: HTTP error ${BUSY} while getting`,
  "^All attempts to connect to \\S+ failed|Request failed after \\d+ retries",
  `/(?:@v/\\S+|@latest|lookup/\\S+?)"?: (?:${BUSY} |(?:dial|read) tcp(?!.*no such host)|unexpected EOF)`,
  `(?:due to underlying error\\s+<|FetchError:?\\s+)(?:bad\\s+response[a-z\\s]+${BUSY}|Errno::|Net::|timed out)`,
  `file could not be downloaded.*(?:HTTP/\\S+ ${BUSY}|refused|timed out)|curl error (?:7|28|52|56) while downloading`,
].map((pattern) => new RegExp(pattern, "im"));

/** An installer's last word comes near the end. An earlier complaint may have been overcome. */
const LAST_CHARACTERS = 6000;
const LONGEST_CAUSE = 300;

/** The line in which an installer says that its index was away, if that is how the log ends. */
export function indexOutageIn(log: string): string | undefined {
  const end = log.slice(-LAST_CHARACTERS);
  const at = INDEX_AWAY.map((pattern) => end.search(pattern)).find((index) => index >= 0);
  if (at === undefined) return undefined;
  const [line = ""] = end
    .slice(end.lastIndexOf("\n", at) + 1)
    .trimStart()
    .split("\n", 1);
  return line.trim().slice(0, LONGEST_CAUSE);
}

export async function failureOfPod(
  pod: Pod | undefined,
  logOf: (container: string) => Promise<string>,
  build: Pick<PodsSettings, "buildDiskMb"> & { base: string },
): Promise<BuildFailure> {
  const removal = removalOf(pod, build.buildDiskMb);
  if (removal) return removal;
  const ended = pod?.status?.initContainerStatuses?.[0]?.state?.terminated;
  if (!ended || ended.reason?.endsWith("Unknown")) return interruption(say("build_pod_gone"));
  if (ended.exitCode === 0) return interruption(say("image_not_pushed"), await logOf("push"));
  if (ended.exitCode === CODE_UNREACHABLE) return interruption(say("build_code_unreachable"));
  if (ended.reason === "StartError")
    return ended.message?.includes("no such file")
      ? { cause: say("base_image_outdated", { image: build.base }) }
      : interruption(say("build_cannot_start", { cause: ended.message }));

  const log = await logOf("install");
  if (ended.reason === "OOMKilled") return { cause: say("build_out_of_memory"), log };
  const outage = indexOutageIn(log);
  return outage
    ? interruption(say("build_index_away", { cause: outage }), log)
    : { cause: say("build_failed"), log };
}

export function interruption(cause: string, log?: string): BuildFailure {
  return { cause, log, isInterruption: true };
}

/** Set if Kubernetes or an administrator ended the pod. */
function removalOf(pod: Pod | undefined, buildDiskMb: number): BuildFailure | undefined {
  const cause = pod?.status?.message;
  if (pod && hasOverfilledDisk(pod))
    return { cause: say("build_pod_disk_exceeded", { size: buildDiskMb, cause }) };
  const eviction = pod && evictionOf(pod);
  if (eviction) return interruption(say("build_pod_evicted", { cause: eviction }));
  return !pod || pod.metadata.deletionTimestamp ? interruption(say("build_pod_gone")) : undefined;
}
