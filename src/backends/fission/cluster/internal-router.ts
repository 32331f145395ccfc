import { RouterUnreachable } from "#backends/fission/deploy-target.ts";
import type { FunctionRunner, InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { RAW_PATH_HEADER } from "#languages/adapter.ts";
import type { ObjectKey } from "#store/store.ts";
import { backoff, retry } from "#support/async.ts";
import { relay } from "#support/http-client.ts";
import { systemCodeOf } from "#support/problem.ts";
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
}

/** What the router answers, in plain text or in JSON, when it is the one that failed. */
const ROUTER_FAILURE = /^error sending request to function|^\{.*"component"\s*:/s;
const LONGEST_FAILURE = 2048;
/** A few seconds' worth: a router that is replaced stops listening before its Service stops naming it. */
const CONNECTION_ATTEMPTS = 8;

/** Runs calls through Fission's router, from inside the cluster. */
export class InternalRouter implements FunctionRunner {
  readonly loadQueue = new PoolQueue();

  constructor(private readonly options: InternalRouterOptions) {}

  async call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    const { internal, publicUrl } = this.options;
    if (call.weighted)
      return { response: await this.#send(new URL(publicUrl + call.weighted.routerPath), call, true) };
    const base = target.namespace === "default" ? target.name : `${target.namespace}/${target.name}`;
    const url = new URL(
      `${internal?.url ?? publicUrl}/fission-function/${base}${call.path.replace(/^\/(?=\?|$)/, "")}`,
    );
    const [path = ""] = call.path.split("?", 1);
    if (path.includes("%")) call.headers.set(RAW_PATH_HEADER, path);
    const signature = internal?.signer?.headersFor({ ...call, path: url.pathname + url.search });
    for (const [name, value] of Object.entries(signature ?? {})) call.headers.set(name, value);
    return this.#explained(target, await this.#send(url, call, internal === undefined));
  }

  async #send(url: URL, call: InvokeRequest, isPublic: boolean): Promise<Response> {
    const { headers, signal } = call;
    if (isPublic && this.options.login)
      headers.set("authorization", await this.options.login.authorization());
    // Only a request that nobody can have seen is sent again.
    const delayAfter = (error: unknown, failures: number): number | false =>
      systemCodeOf(error) === "ECONNREFUSED" && failures < CONNECTION_ATTEMPTS && backoff(failures, 50, 1000);
    return retry(() => relay(url, call), delayAfter, signal).catch((error) => {
      signal?.throwIfAborted();
      throw new RouterUnreachable(error);
    });
  }

  /** The router says only that it failed, so the cause is looked for in the cluster. */
  async #explained(target: ObjectKey, response: Response): Promise<InvokeResult> {
    const length = Number(response.headers.get("content-length") ?? Number.POSITIVE_INFINITY);
    if (response.status < 500 || length > LONGEST_FAILURE) return { response };
    const body = Buffer.from(await response.arrayBuffer());
    if (!ROUTER_FAILURE.test(body.toString())) return { response: new Response(body, response) };

    const cause = await this.options.diagnose(target);
    return {
      // The router's own words name its components, which are no business of a caller's.
      response: new Response("error sending request to function", { status: response.status }),
      failure:
        cause ?? "Fission could not get an answer: specialization or the call timed out, or the pod ended.",
      retryable: cause === undefined,
    };
  }
}
