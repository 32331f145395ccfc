// Calls a function for its owner, and explains a failure.

import { z } from "zod";
import { DEPLOY_TIMEOUT_MS } from "#functions/deploy-request.ts";
import type { FunctionService } from "#functions/service.ts";
import { keptVersion, staysAside } from "#functions/traffic.ts";
import { type Version, versionKey } from "#functions/version.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import { type FunctionRunner, type InvokeRequest, REQUEST_ID_HEADER } from "#invocation/runner.ts";
import { PREFIX_HEADER } from "#languages/adapter.ts";
import { isApp } from "#languages/handler-styles.ts";
import type { ObjectKey } from "#store/store.ts";
import { waitUntil, withDeadline } from "#support/async.ts";
import { capped, responseTooLarge, type SizeLimit } from "#support/bodies.ts";
import { LONGEST_TIMER_MS } from "#support/deadline.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblem, isTimeout, messageOf, Problem, type ProblemCode } from "#support/problem.ts";
import type { AsyncCalls, AsyncRequest } from "#triggers/async-calls.ts";
import type { FunctionQueries } from "./function-queries.ts";
import { type FunctionView, type KnownFunction, whyNotCalled } from "./function-view.ts";

export const testInvokeResult = z.object({
  invoke_url: z.string().nullable().describe("Null for a function without a route."),
  latency_ms: z.number(),
  status: z.number().describe("The function's own."),
  request_id: z.string().nullable().describe("Of the call and its lines. Null if no call was made."),
  response_raw: z.string().describe("The body, read as UTF-8."),
  response_base64: z
    .string()
    .optional()
    .describe("The body's bytes, if `response_raw` is not exactly those."),
  headers: z.record(z.string(), z.string()),
  set_cookies: z.array(z.string()).describe("Every `Set-Cookie`, of which `headers` has only the last."),
  error: z.string().optional().describe("Why the function could not answer."),
  code: z.string().optional(),
});
export type TestInvokeResult = z.infer<typeof testInvokeResult> & { code?: ProblemCode };

export interface TestInvokeOptions {
  functions: FunctionService;
  queries: FunctionQueries;
  invoker: FunctionRunner;
  index: FunctionSource;
  asyncCalls: AsyncCalls;
  /** What the cluster knows of why a function's pods do not run. */
  diagnose?(key: ObjectKey): Promise<string | undefined>;
  timeoutMs: number;
  bodyLimit: SizeLimit;
}

export const WITHHELD_CAUSE = say("failure_needs_read_scope");

const WATCH_LAG_MS = 10_000;

type Outcome = Omit<TestInvokeResult, "invoke_url" | "latency_ms" | "request_id">;
type Wait = { ms: number; setting: string };

export async function testInvoke(
  options: TestInvokeOptions,
  key: ObjectKey,
  call: InvokeRequest,
  { version, hasFullTimeout }: { version?: number; hasFullTimeout: boolean },
): Promise<TestInvokeResult> {
  const { functions, queries, timeoutMs } = options;
  const fn = await queries.require(key);
  const view = queries.viewOf(fn);
  const whyIdle = whyNotCalled(fn) ?? fn.declared?.message ?? say("still_being_built");
  const { url, serving, buildError } = view;
  const asked = version && serving ? await chooseVersion(options, fn, version, call) : fn.live?.version;
  if (url && !fn.live?.isPlain && isApp(asked?.loadReport.style)) addAddress(call, new URL(url));
  const started = performance.now();
  const outcome = serving
    ? await outcomeOf(options, key, call, waitOf(options, view, hasFullTimeout))
    : failure(buildError ? "bad_gateway" : "unavailable", buildError ?? whyIdle);
  const latency_ms = Math.round(performance.now() - started);
  const isUnexplained =
    serving && asked?.name === fn.live?.version?.name && outcome.status === 500 && !outcome.error;
  // An adapter that holds a load error answers a bare 500, and tells the cause only to the probe.
  const loadError = isUnexplained
    ? await functions.findLoadError(fn, AbortSignal.timeout(timeoutMs))
    : undefined;
  return {
    invoke_url: url,
    latency_ms,
    request_id: requestIdOf(view, call),
    ...outcome,
    ...(loadError && { error: loadError, code: "bad_gateway" }),
  };
}

function requestIdOf({ serving }: FunctionView, { headers }: InvokeRequest): string | null {
  return (serving && headers.get(REQUEST_ID_HEADER)) || null;
}

/** Stores the call, and resolves to its id. */
export async function invokeLater(
  { queries, asyncCalls }: TestInvokeOptions,
  key: ObjectKey,
  request: AsyncRequest,
): Promise<string> {
  const fn = await queries.require(key);
  const { url, serving } = queries.viewOf(fn);
  const refusal = whyNotCalled(fn);
  if (refusal || !serving) throw new Problem("conflict", refusal ?? say("no_serving_version"));
  if (url && !fn.live?.isPlain && isApp(fn.live?.version?.loadReport.style))
    addAddress(request, new URL(url));
  return asyncCalls.accept(key, request);
}

/** A version with no traffic is started first. This replica must know of it, or the call would go to the live one. */
async function chooseVersion(
  { functions, index }: TestInvokeOptions,
  fn: KnownFunction,
  number: number,
  call: InvokeRequest,
): Promise<Version> {
  const { key, live } = fn;
  const version = keptVersion(fn, number);
  const workload = version.name === live?.version?.name ? key : versionKey(key, version.id);
  call.workload = workload.name;
  const isKnown = (): boolean => workload === key || index.get(workload)?.serving !== undefined;
  if (!staysAside(live, version) || !isKnown())
    await functions.runVersion(key, number, AbortSignal.timeout(DEPLOY_TIMEOUT_MS));
  if (await waitUntil(isKnown, WATCH_LAG_MS)) return version;
  throw new Problem("unavailable", coded("version_starting"));
}

/** Tells an app where it lives, as the gateway does, so that its links and its check of the host are the same. */
function addAddress({ headers }: Pick<InvokeRequest, "headers">, { protocol, host, pathname }: URL): void {
  const address = {
    "x-forwarded-proto": protocol.slice(0, -1),
    "x-forwarded-host": host,
    [PREFIX_HEADER]: pathname.replace(/\/$/, ""),
  };
  for (const [name, value] of Object.entries(address)) if (!headers.has(name)) headers.set(name, value);
}

/** The runner enforces the function's own timeout. The server's limit is added to it, for an instance to start. */
function waitOf({ timeoutMs }: TestInvokeOptions, { timeout_sec }: FunctionView, isFull: boolean): Wait {
  if (!isFull) return { ms: timeoutMs, setting: "FISSION_INVOKE_TIMEOUT" };
  const ms = Math.min(timeout_sec * 1000 + timeoutMs, LONGEST_TIMER_MS);
  return { ms, setting: "timeout_sec + FISSION_INVOKE_TIMEOUT" };
}

async function outcomeOf(
  { invoker, diagnose, bodyLimit }: TestInvokeOptions,
  key: ObjectKey,
  call: InvokeRequest,
  wait: Wait,
): Promise<Outcome> {
  const signal = withDeadline(call.signal ?? new AbortController().signal, wait.ms);
  try {
    const { response, failure: cause } = await invoker.call(key, { ...call, signal });
    const body = await new Response(
      response.body && capped(response.body, bodyLimit.bytes, () => responseTooLarge(bodyLimit)),
    ).arrayBuffer();
    signal.throwIfAborted();
    const answered = {
      status: response.status,
      ...bodyFieldsOf(Buffer.from(body)),
      headers: Object.fromEntries(response.headers),
      set_cookies: response.headers.getSetCookie(),
    };
    return cause ? { ...answered, error: cause, code: "bad_gateway" } : answered;
  } catch (error) {
    if (isTimeout(signal.reason)) {
      const waited = say("test_call_timed_out", { seconds: wait.ms / 1000, setting: wait.setting });
      return failure("timeout", (await diagnose?.(key)) ?? waited);
    }
    if (isProblem(error) && error.status < 500) throw error;
    return failure("bad_gateway", messageOf(error));
  }
}

function bodyFieldsOf(bytes: Buffer): Pick<Outcome, "response_raw" | "response_base64"> {
  const response_raw = new TextDecoder().decode(bytes);
  const isExact = bytes.equals(Buffer.from(response_raw));
  return isExact ? { response_raw } : { response_raw, response_base64: bytes.toString("base64") };
}

function failure(code: ProblemCode, error: string): Outcome {
  return {
    status: new Problem(code, error).status,
    response_raw: "",
    headers: {},
    set_cookies: [],
    error,
    code,
  };
}
