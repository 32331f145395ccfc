import type { LogLine } from "#history/history.ts";
import { MarkedOutput, type OutputLine } from "#invocation/marked-output.ts";
import type { ApiClient } from "#store/kubernetes/client.ts";
import { isOnLostNode, type Pod, Pods } from "#store/pods.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import type { Log } from "#support/log.ts";
import { isTimeout } from "#support/problem.ts";
import { StockLines } from "./stock-lines.ts";

const AFTER_CALL_MS = 2000;
const MOST_BYTES = 1024 * 1024;
const MOST_READS = 8;
/** The API server waits far longer for a node that has just been lost. */
const READ_TIMEOUT_MS = 10_000;
/** A pod whose read timed out is left alone for this long, or reads would queue up faster than they fail. */
const SILENT_POD_MS = 60_000;
const FORGET_AFTER_MS = 3_600_000;
const FETCHER = "fetcher";
/** The pods driver's images report to it in lines that start so. */
const DRIVERS_MARK = "\x1esless-";

export interface PodLogsOptions {
  client: Pick<ApiClient, "fetch">;
  store: ObjectStore;
  append(line: LogLine): void;
  log: Log;
}

/** A function, and the version of it that runs under another name, if that is meant. */
export type LogSource = ObjectKey & { aside?: { workload: string; version?: number } };

/** How far one pod's log has been read. */
interface Progress {
  /** Of the last line that was copied. */
  time: string;
  askedAt: number;
  silentUntil?: number;
  output: MarkedOutput;
  stockLines?: StockLines;
  /** A mark holds for the lines after it, so reads take turns. */
  reading: Promise<unknown>;
}

/** Copies what a function's pods print into history, since Fission deletes a pod soon after its last call. */
export class PodLogs {
  readonly #due = new Map<string, LogSource>();
  /** By the pod's uid. */
  readonly #progress = new Map<string, Progress>();

  constructor(private readonly options: PodLogsOptions) {}

  /** However many calls come, a function's pods are asked once every few seconds. */
  noteCall(fn: LogSource): void {
    const id = formatKey({ ...fn, name: fn.aside?.workload ?? fn.name });
    if (this.#due.has(id)) return;
    this.#due.set(id, fn);
    setTimeout(() => {
      this.#due.delete(id);
      void this.#collectWorkload(fn);
    }, AFTER_CALL_MS).unref();
  }

  /** Takes in the function's other versions that were just called. Never fails: what cannot be had is left for next time. */
  async collect(fn: LogSource): Promise<void> {
    const others = [...this.#due.values()].filter((due) => due.aside && formatKey(due) === formatKey(fn));
    await Promise.all([fn, ...others].map((source) => this.#collectWorkload(source)));
  }

  async #collectWorkload(fn: LogSource): Promise<void> {
    const { store, log } = this.options;
    try {
      const { items } = await store.list(Pods, {
        namespace: fn.namespace,
        labels: { functionName: fn.aside?.workload ?? fn.name },
      });
      await Promise.all(items.map((pod) => isOnLostNode(pod) || this.#copyInTurn(fn, pod)));
    } catch (err) {
      log.warn({ err, ...fn }, "Could not read a function's logs");
    }
    for (const [uid, { askedAt }] of this.#progress)
      if (Date.now() - askedAt > FORGET_AFTER_MS) this.#progress.delete(uid);
  }

  #copyInTurn(fn: LogSource, pod: Pod): Promise<void> {
    const progress = this.#progress.getOrInsertComputed(uidOf(pod), () => ({
      time: "",
      askedAt: 0,
      output: new MarkedOutput({ number: fn.aside?.version }),
      stockLines: pod.spec.containers.some(({ name }) => name === FETCHER) ? new StockLines() : undefined,
      reading: Promise.resolve(),
    }));
    progress.askedAt = Date.now();
    const copied = progress.reading.then(async () => {
      if (Date.now() < (progress.silentUntil ?? 0)) return;
      for (let reads = 1; (await this.#copy(fn, pod, progress)) && reads < MOST_READS; ) reads++;
    });
    progress.reading = copied.catch((error) => {
      if (isTimeout(error)) progress.silentUntil = Date.now() + SILENT_POD_MS;
    });
    return copied;
  }

  /** Resolves to whether there is more to read. */
  async #copy(fn: LogSource, pod: Pod, progress: Progress): Promise<boolean> {
    const { namespace, name } = pod.metadata;
    const since = progress.time;
    const container = pod.spec.containers.find(({ name }) => name !== FETCHER)?.name;
    const response = await this.options.client.fetch({
      path: `/api/v1/namespaces/${namespace}/pods/${name}/log`,
      query: { container, timestamps: "true", sinceTime: since, limitBytes: String(MOST_BYTES) },
      headers: { accept: "*/*" },
      signal: AbortSignal.timeout(READ_TIMEOUT_MS),
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    if (!response.ok) return false;
    // What follows the last newline was cut off by the limit, and comes whole next time.
    for (const entry of bytes.toString().split("\n").slice(0, -1)) {
      const [, time = "", text = ""] = /^(\d\S+Z) (.*)/s.exec(entry) ?? [];
      if (time <= since) continue;
      this.#append(fn, pod, time, functionsLines(text, progress));
      if (time > progress.time) progress.time = time;
    }
    return bytes.length >= MOST_BYTES && progress.time > since;
  }

  #append({ namespace, name }: LogSource, pod: Pod, time: string, lines: OutputLine[]): void {
    for (const [index, line] of lines.entries()) {
      // Another replica may be copying the same lines.
      const dedupeKey = `${uidOf(pod)} ${time}${index > 0 ? ` ${index}` : ""}`;
      this.options.append({ namespace, function: name, time: Date.parse(time), ...line, dedupeKey });
    }
  }
}

function uidOf({ metadata }: Pod): string {
  return metadata.uid ?? metadata.name;
}

function functionsLines(text: string, { output, stockLines }: Progress): OutputLine[] {
  if (text.startsWith(DRIVERS_MARK)) return [];
  return output.read(text).filter(({ line, requestId }) => requestId || !stockLines?.includes(line));
}
