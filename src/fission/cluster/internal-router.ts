import type { HttpTrigger } from "#fission/objects/kinds.ts";
import type { Answer, Call, FunctionRunner, TriggerCall } from "#fission/runner.ts";
import type { ObjectKey } from "#objects/store.ts";
import { relay } from "#support/http-client.ts";
import { messageOf, Problem } from "#support/problem.ts";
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

/** Runs calls through Fission's router, from inside the cluster. */
export class InternalRouter implements FunctionRunner {
  constructor(private readonly options: InternalRouterOptions) {}

  async call(target: ObjectKey, call: Call): Promise<Answer> {
    const { internal, publicUrl } = this.options;
    const base = target.namespace === "default" ? target.name : `${target.namespace}/${target.name}`;
    const url = new URL(
      `${internal?.url ?? publicUrl}/fission-function/${base}${call.path.replace(/^\/(?=\?|$)/, "")}`,
    );
    const signature = internal?.signer?.headersFor({ ...call, path: url.pathname + url.search });
    for (const [name, value] of Object.entries(signature ?? {})) call.headers.set(name, value);
    return this.#explained(target, await this.#send(url, call, internal === undefined));
  }

  async callTrigger(_trigger: HttpTrigger, call: TriggerCall): Promise<Answer> {
    return { response: await this.#send(new URL(this.options.publicUrl + call.storedPath), call, true) };
  }

  async #send(url: URL, { method, headers, body, signal }: Call, isPublic: boolean): Promise<Response> {
    if (isPublic && this.options.login)
      headers.set("authorization", await this.options.login.authorization());
    try {
      return await relay(url, { method, headers, body, signal });
    } catch (error) {
      signal?.throwIfAborted();
      throw new Problem("bad_gateway", "Fission's router cannot be reached.", { cause: messageOf(error) });
    }
  }

  /** The router says only that it failed, so the cause is looked for in the cluster. */
  async #explained(target: ObjectKey, response: Response): Promise<Answer> {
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
      mayPass: cause === undefined,
    };
  }
}
