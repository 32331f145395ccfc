import { createHash } from "node:crypto";
import { RouterUnreachable } from "#backends/fission/deploy-target.ts";
import { takeNotes, timedOut, workOutcome } from "#invocation/adapter-notes.ts";
import { callOverHttp, HandshakeError, type HttpResult, isUnsent } from "#invocation/http-call.ts";
import type { FunctionRunner, InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { INVOKER_HEADER, RAW_PATH_HEADER } from "#languages/adapter.ts";
import type { ObjectKey } from "#store/store.ts";
import { backoff, retry } from "#support/async.ts";
import { say } from "#support/messages/index.ts";
import { AbandonedStarts } from "./abandoned-starts.ts";
import { unwrapCors, withCorsWrapped } from "./cors.ts";
import { KeepAlive, type KeepAliveOptions } from "./keep-alive.ts";
import { untilSentToPod } from "./no-pod.ts";
import { PoolQueue } from "./pool-queue.ts";
import type { RouterLogin } from "./router-login.ts";
import type { Signer } from "./signing.ts";

export interface InternalRouterOptions {
  /** Where triggers' routes answer. */
  publicUrl: string;
  /** Where every function answers by name: apart from the public port from Fission 1.23, and signed. */
  internal?: { url: string; signer?: Signer };
  login?: RouterLogin;
  diagnose(fn: ObjectKey): Promise<string | undefined>;
  explainCrash?(fn: ObjectKey): Promise<string | undefined>;
  /** Is told of each server error that is not a handler's own, before the caller is. */
  onFailure?(fn: ObjectKey): Promise<void>;
  keepAlive?: Omit<KeepAliveOptions, "call">;
}

/** What the router answers, in plain text or in JSON, when it is the one that failed. */
const ROUTER_FAILURE = /^error sending request to function|^\{.*"component"\s*:/s;
const LONGEST_FAILURE = 2048;
/** A Service goes on naming a router that has stopped listening, or whose node is lost. The next try may find another. */
const CONNECTION_ATTEMPTS = 8;
/** The router cannot be asked for one pod, so a request for the pod that is still working may reach others first. */
const AWAIT_ATTEMPTS = 30;
const MISDIRECTED = 421;

/** Runs calls through Fission's router, from inside the cluster. */
export class InternalRouter implements FunctionRunner {
  readonly loadQueue = new PoolQueue();
  /** The signature covers the body, and the router resets a connection whose function answers before its end. */
  readonly needsWholeBody = true;
  readonly #keepAlive?: KeepAlive;
  readonly #abandonedStarts?: AbandonedStarts;

  constructor(private readonly options: InternalRouterOptions) {
    if (!options.keepAlive) return;
    const probing: KeepAliveOptions = {
      ...options.keepAlive,
      call: (...probe) => this.#callByName(...probe),
    };
    this.#keepAlive = new KeepAlive(probing);
    this.#abandonedStarts = new AbandonedStarts(probing);
  }

  async call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    const { weighted, adapter } = call;
    await this.#prepare(target, call);
    const started = performance.now();
    const result = await this.#untilAnswered(target, call);
    const { ended } = result;
    const { thrown, awaitWork } = takeNotes(result.response.headers);
    const names = weighted ? Object.keys(weighted.weights) : [target.name];
    const targets = names.map((name) => ({ namespace: target.namespace, name }));
    const settled =
      adapter &&
      awaitWork &&
      workOutcome(Promise.resolve(ended).then(() => this.#awaitWork(targets, awaitWork, adapter, started)));
    const busy = settled ?? ended;
    if (busy) for (const each of targets) this.#keepAlive?.hold(each, busy);
    const explained = weighted ? result : await this.#explained(target, result, call, started);
    if (result.response.status >= 500 && thrown === undefined)
      for (const each of targets) await this.options.onFailure?.(each);
    return { ...explained, thrown, settled };
  }

  async #prepare(target: ObjectKey, { adapter, headers, signal }: InvokeRequest): Promise<void> {
    if (adapter) headers.set(INVOKER_HEADER, adapter.key);
    if (adapter?.isRollingOut) await this.#abandonedStarts?.untilStarted(target, adapter, signal);
  }

  async #untilAnswered(target: ObjectKey, call: InvokeRequest): Promise<HttpResult> {
    using _watch = this.#abandonedStarts?.watch(target);
    return await untilSentToPod(() => this.#callByRouteOrName(target, call), call);
  }

  /** Resolves to nothing if the pod was not found, which leaves its work uncounted. */
  async #awaitWork(
    targets: ObjectKey[],
    request: InvokeRequest,
    { key, timeoutMs }: NonNullable<InvokeRequest["adapter"]>,
    started: number,
  ): Promise<Headers | undefined> {
    const signal = AbortSignal.timeout(Math.max(Math.ceil(started + timeoutMs - performance.now()), 0));
    request.headers.set(INVOKER_HEADER, key);
    try {
      for (let attempt = 0; attempt < AWAIT_ATTEMPTS; attempt++) {
        const target = targets[attempt % targets.length] as ObjectKey;
        const { response } = await this.#callByName(target, { ...request, signal });
        await response.arrayBuffer();
        if (response.ok) return response.headers;
        if (response.status !== MISDIRECTED) throw new Error(say("pod_unreachable"));
      }
      return undefined;
    } catch (error) {
      throw signal.aborted ? timedOut(timeoutMs) : error;
    }
  }

  #callByRouteOrName(target: ObjectKey, call: InvokeRequest): Promise<HttpResult> {
    const { weighted, routerPath } = call;
    const { internal, login, publicUrl } = this.options;
    // The public router's login would replace the caller's Authorization, so only weights are worth that.
    const isPublic =
      routerPath !== undefined && (weighted !== undefined || (internal !== undefined && !login));
    return isPublic
      ? this.#send(new URL(publicUrl + routerPath), call, true)
      : this.#callByName(target, call);
  }

  async #callByName(target: ObjectKey, call: InvokeRequest): Promise<HttpResult> {
    const { internal, publicUrl } = this.options;
    const base = target.namespace === "default" ? target.name : `${target.namespace}/${target.name}`;
    const url = new URL(
      `${internal?.url ?? publicUrl}/fission-function/${base}${call.path.replace(/^\/(?=\?|$)/, "")}`,
    );
    const headers = internal ? withCorsWrapped(call.headers) : call.headers;
    const [path = ""] = call.path.split("?", 1);
    if (path.includes("%")) headers.set(RAW_PATH_HEADER, path);
    const signature = internal?.signer?.headersFor({
      method: call.method,
      path: url.pathname + url.search,
      bodySha256: await sha256Of(call.body),
    });
    for (const [name, value] of Object.entries(signature ?? {})) headers.set(name, value);
    const result = await this.#send(url, { ...call, headers }, internal === undefined);
    unwrapCors(result.response.headers);
    return result;
  }

  async #send(url: URL, call: InvokeRequest, isPublic: boolean): Promise<HttpResult> {
    const { headers, signal } = call;
    if (isPublic && this.options.login)
      headers.set("authorization", await this.options.login.authorization());
    // Only a request that nobody can have seen is sent again.
    const delayAfter = (error: unknown, failures: number): number | false =>
      isUnsent(error) && failures < CONNECTION_ATTEMPTS && backoff(failures, 50, 1000);
    return retry(() => callOverHttp(url, call), delayAfter, signal).catch((error) => {
      signal?.throwIfAborted();
      throw error instanceof HandshakeError ? error : new RouterUnreachable(error);
    });
  }

  /** The router says only that it failed, so the cause is looked for in the cluster. */
  async #explained(
    target: ObjectKey,
    result: HttpResult,
    { adapter }: InvokeRequest,
    started: number,
  ): Promise<InvokeResult> {
    const { response } = result;
    const length = Number(response.headers.get("content-length") ?? Number.POSITIVE_INFINITY);
    if (response.status < 500 || length > LONGEST_FAILURE) return result;
    const body = Buffer.from(await response.arrayBuffer());
    if (!ROUTER_FAILURE.test(body.toString())) return { response: new Response(body, response) };

    // The router answers alike when a pod ends and when the time runs out.
    const crashed = performance.now() - started < (adapter?.timeoutMs ?? 0);
    const crashCause = crashed ? await this.options.explainCrash?.(target) : undefined;
    const cause = crashCause ? undefined : await this.options.diagnose(target);
    return {
      // The router's own words name its components, which are no business of a caller's.
      response: new Response("error sending request to function", { status: response.status }),
      failure: crashCause ?? cause ?? say("fission_got_no_answer"),
      retryable: cause === undefined,
      crashed,
    };
  }
}

async function sha256Of(body: InvokeRequest["body"] = new Uint8Array()): Promise<string> {
  const hash = createHash("sha256");
  for await (const bytes of body instanceof Uint8Array ? [body] : body.read()) hash.update(bytes);
  return hash.digest("hex");
}
