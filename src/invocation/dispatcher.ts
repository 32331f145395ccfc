import { ERROR_HEADER, EVENT_TYPE, EVENT_TYPE_HEADER } from "#languages/adapter.ts";
import type { ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { thrownIn } from "./adapter-notes.ts";
import type { FunctionSource } from "./function-index.ts";
import type { FunctionRunner, InvokeRequest, InvokeResult } from "./runner.ts";

/** Sends each call to the backend that runs its function. */
export class Dispatcher implements FunctionRunner {
  constructor(
    private readonly functions: FunctionSource,
    /** For a weighted call, and for a function that is too new to be known from memory. */
    private readonly fallback: FunctionRunner,
  ) {}

  call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    const fn = call.weighted ? undefined : this.functions.get(target);
    const off = fn?.isOff ? target.name : call.weighted && this.#findOff(target, call.weighted.weights);
    if (off) return Promise.reject(new Problem("unavailable", switchedOff(off)));
    call.adapter = call.weighted ? this.#adaptersOf(target, call.weighted.weights) : fn?.adapter;
    if (!fn) return this.fallback.call(target, call);
    call.capacity = fn.capacity;
    return fn.takesEvents ? sendEvent(fn.runner, target, call) : fn.runner.call(target, call);
  }

  /** The router may pick any of them, and one without an adapter would see the others' keys. */
  #adaptersOf({ namespace }: ObjectKey, weights: Record<string, number>): InvokeRequest["adapter"] {
    const names = Object.keys(weights);
    const adapters = names.flatMap((name) => this.functions.get({ namespace, name })?.adapter ?? []);
    if (adapters.length < names.length) return undefined;
    return {
      key: adapters.map(({ key }) => key).join(","),
      timeoutMs: Math.max(...adapters.map(({ timeoutMs }) => timeoutMs)),
    };
  }

  /** Fission's router knows nothing of `replicas`, and could pick any of them. */
  #findOff({ namespace }: ObjectKey, weights: Record<string, number>): string | undefined {
    return Object.keys(weights).find(
      (name) => weights[name] && this.functions.get({ namespace, name })?.isOff,
    );
  }
}

export function switchedOff(name: string): string {
  return say("switched_off", { name });
}

/** `curl -d '{"a": 1}'` claims to send a form, and a runtime that believed it would garble the JSON. */
async function sendEvent(
  runner: FunctionRunner,
  target: ObjectKey,
  call: InvokeRequest,
): Promise<InvokeResult> {
  const headers = new Map(call.headers);
  if (call.body || headers.has("content-type")) {
    headers.set(EVENT_TYPE_HEADER, headers.get("content-type") ?? "");
    headers.set("content-type", EVENT_TYPE);
  }
  const result = await runner.call(target, { ...call, headers });
  const header = result.response.headers.get(ERROR_HEADER);
  if (header === null) return result;
  result.response.headers.delete(ERROR_HEADER);
  const thrown = thrownIn(header);
  return { ...result, failure: thrown, thrown };
}
