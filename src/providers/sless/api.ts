// The `/v1` routes, as one tenant's token reaches them.

import type {
  JobRequest,
  JobView,
  TriggerRequest,
  TriggerView,
  WorkloadRequest,
  WorkloadView,
} from "#api/v1/protocol.ts";
import { type Bundle, writeZip } from "#bundle/index.ts";
import { notConfigured } from "#providers/common/platform.ts";
import { showProgress } from "#providers/common/progress.ts";
import type { RouteMoves } from "#providers/common/route-moves.ts";
import type { ApiClient, ApiRequest } from "#store/kubernetes/client.ts";
import { pause, waitUntil, withDeadline } from "#support/async.ts";
import { ignoring, isProblem, isTimeout, Problem } from "#support/problem.ts";
import type * as tf from "#terraform-plugin/index.ts";

interface Kinds {
  function: { request: WorkloadRequest; view: WorkloadView };
  service: { request: WorkloadRequest; view: WorkloadView };
  trigger: { request: TriggerRequest; view: TriggerView };
  job: { request: JobRequest; view: JobView };
}

export type Kind = keyof Kinds;
export type RequestOf<K extends Kind> = Kinds[K]["request"];
export type ViewOf<K extends Kind> = Kinds[K]["view"];

export interface Client {
  /** Missing during a plan in which the provider's own settings are not known yet. */
  api?: Api;
  moves: RouteMoves;
}

export type Context = tf.ResourceContext<Client>;

export function apiOf({ client }: Context): Api {
  if (client.api) return client.api;
  throw notConfigured();
}

const ANSWER_MS = 60_000;
const TRANSFER_MS = 10 * 60_000;
const REMOVAL_MS = 10 * 60_000;
const LONGEST_WAIT_SEC = 20;

export interface Api {
  client: ApiClient;
  namespace: string;
  path: string;
}

/** Makes the tenant's namespace if it does not exist yet. */
export async function openApi(client: ApiClient, namespace: string): Promise<Api> {
  const path = `/v1/namespaces/${encodeURIComponent(namespace)}`;
  await client.send({ method: "POST", path: `${path}/ensure` });
  return { client, namespace, path };
}

/** One object of the API, which may not exist. */
export class RemoteObject<K extends Kind> {
  readonly #collection: string;
  readonly #path: string;

  constructor(
    private readonly api: Api,
    readonly kind: K,
    readonly name: string,
    private readonly signal: AbortSignal,
  ) {
    this.#collection = `${api.path}/${kind}s`;
    this.#path = `${this.#collection}/${encodeURIComponent(name)}`;
  }

  get id(): string {
    return `${this.api.namespace}/${this.name}`;
  }

  get(waitSec = 0): Promise<ViewOf<K> | undefined> {
    const query = waitSec > 0 ? { wait: String(waitSec) } : {};
    return this.#ask({ path: this.#path, query }, ANSWER_MS).catch(ignoring("not_found"));
  }

  async create(spec: RequestOf<K>, code?: Bundle): Promise<ViewOf<K>> {
    let mayBeOurs = false;
    const onAmbiguousRetry = (): void => {
      mayBeOurs = true;
    };
    const body = await bodyOf({ ...spec, name: this.name }, code);
    return this.#ask(
      { method: "POST", path: this.#collection, onAmbiguousRetry, ...body },
      TRANSFER_MS,
    ).catch(async (error) => {
      // A request whose answer was lost is repeated, and then finds what it made itself.
      const made = mayBeOurs && isProblem(error, "already_exists") && (await this.get());
      if (!made) throw error;
      return made;
    });
  }

  /** Without code, the deployed code stays. */
  async update(spec: RequestOf<K>, code?: Bundle): Promise<ViewOf<K>> {
    return this.#ask({ method: "PATCH", path: this.#path, ...(await bodyOf(spec, code)) }, TRANSFER_MS);
  }

  /**
   * Waits for the operator, through any restart of the server. The answer is unsettled if time ran out, or a rollout has
   * begun. The time that a build waits for a slot does not count.
   */
  async settle(written: ViewOf<K>, waitSec: number): Promise<ViewOf<K>> {
    let deadline = performance.now() + waitSec * 1000;
    const secondsLeft = (): number => Math.ceil((deadline - performance.now()) / 1000);
    let [view, polls] = [written, 0];
    while (!view.settled && !isRollingOut(view) && secondsLeft() > 0) {
      const asked = performance.now();
      // Only an answer tells of a wait, so the first ones come sooner.
      const seconds = Math.min(secondsLeft(), ++polls, LONGEST_WAIT_SEC);
      const next = await this.get(seconds).catch(async (error) => {
        if (!isProblem(error, "unavailable") || secondsLeft() <= 0) throw error;
        await pause(500, this.signal);
        return view;
      });
      if (!next) throw new Problem("not_found", `The ${this.kind} ${this.id} was deleted meanwhile.`);
      const [reason, earlier] = [buildWaitOf(next), buildWaitOf(view)];
      if (reason && !earlier) showProgress(this.name, reason);
      // A server that cannot be reached has no build waiting, whatever it said last.
      if (next !== view && (reason || earlier)) deadline += performance.now() - asked;
      view = next;
    }
    return view;
  }

  /** Ends once the object is gone. */
  async remove(): Promise<void> {
    const request = { method: "DELETE", path: this.#path };
    const response = await this.#within(ANSWER_MS, (signal) =>
      this.api.client.send({ ...request, signal }),
    ).catch(ignoring("not_found"));
    if (response?.status !== 202) return;
    if (await waitUntil(async () => !(await this.get()), REMOVAL_MS, this.signal)) return;
    throw new Problem(
      "timeout",
      `The ${this.kind} ${this.id} is still being removed. Is the operator running?`,
    );
  }

  #ask(request: ApiRequest, timeoutMs: number): Promise<ViewOf<K>> {
    return this.#within(timeoutMs, (signal) => this.api.client.json({ ...request, signal }));
  }

  async #within<T>(timeoutMs: number, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return call(withDeadline(this.signal, timeoutMs)).catch((error) => {
      if (!isTimeout(error)) throw error;
      const { server } = this.api.client.connection;
      throw new Problem("unavailable", `${server} did not answer in ${timeoutMs / 1000}s.`);
    });
  }
}

function buildWaitOf(view: ViewOf<Kind>): string | null {
  return "build_wait" in view ? view.build_wait : null;
}

function isRollingOut(view: ViewOf<Kind>): boolean {
  return "rollout_status" in view && view.rollout_status?.state === "running";
}

/** Settings and code go together, so that neither is ever deployed with the other's old version. */
async function bodyOf(
  spec: object,
  code: Bundle | undefined,
): Promise<Pick<ApiRequest, "json" | "body" | "query">> {
  if (!code) return { json: spec };
  const body = new FormData();
  body.set("spec", JSON.stringify(spec));
  body.set("archive", new Blob([await writeZip(code.files)]), "code.zip");
  // Otherwise the server would apply the default excludes again, and unwrap a lone folder.
  return { body, query: { verbatim: "true" } };
}
