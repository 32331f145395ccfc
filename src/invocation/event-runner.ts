import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import type { ResourceCache } from "#controller/resource-cache.ts";
import { ERROR_HEADER, EVENT_TYPE, EVENT_TYPE_HEADER } from "#languages/adapter.ts";
import type { ObjectKey } from "#store/store.ts";
import { Problem } from "#support/problem.ts";
import type { FunctionRunner, InvokeRequest, InvokeResult, TriggerCall } from "./runner.ts";

export interface Runners {
  /** For the functions of the sless API. */
  driver: Pick<FunctionRunner, "call">;
  others: FunctionRunner;
}

/** Sends each call to whatever runs its function, and to those of the sless API as an event. */
export class EventRunner implements FunctionRunner {
  constructor(
    private readonly cache: ResourceCache,
    private readonly runners: Runners,
  ) {}

  call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    const entry = this.cache.find(target);
    if (!entry) return this.runners.others.call(target, call);
    if (entry.isOff)
      return Promise.reject(
        new Problem("unavailable", `${target.name} is switched off: its replicas are 0.`),
      );
    return this.#send(target, call);
  }

  callTrigger(trigger: HttpTrigger, call: TriggerCall): Promise<InvokeResult> {
    return this.runners.others.callTrigger(trigger, call);
  }

  /** `curl -d '{"a": 1}'` claims to send a form, and a runtime that believed it would garble the JSON. */
  async #send(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    const headers = new Map(call.headers);
    if (call.body || headers.has("content-type")) {
      headers.set(EVENT_TYPE_HEADER, headers.get("content-type") ?? "");
      headers.set("content-type", EVENT_TYPE);
    }
    const answer = await this.runners.driver.call(target, { ...call, headers });
    const thrown = answer.response.headers.get(ERROR_HEADER);
    if (thrown === null) return answer;
    answer.response.headers.delete(ERROR_HEADER);
    return {
      ...answer,
      failure: thrownIn(thrown),
    };
  }
}

/** Reads the adapter's error header. Unlike `decodeURIComponent`, this takes anything. */
export function thrownIn(header: string): string {
  return new URLSearchParams(`cause=${header}`).get("cause") || "The handler failed.";
}
