import { ApiError, functionApi, named, read } from "#web/api/client.ts";
import { Unreachable } from "#web/api/transport.ts";
import type { TestInvokeResult } from "#web/api/types.ts";
import type { TestRequest } from "./call.ts";

export type Outcome =
  | { kind: "answered"; result: TestInvokeResult }
  | { kind: "accepted"; id: string }
  /** No answer came, and the call may or may not have been made. */
  | { kind: "stopped" | "cut" };

export function queryOf({ method, path, version, isAsync }: TestRequest): Record<string, string> {
  return {
    method,
    path,
    version,
    [isAsync ? "async" : "full_timeout"]: "true",
  };
}

/** The function's headers are not put in the query, which a proxy would log. */
export function headersOf({
  headers: { "content-type": type, ...others },
}: TestRequest): Record<string, string> {
  return {
    ...(type && { "content-type": type }),
    ...(Object.keys(others).length > 0 && { "x-sless-headers": JSON.stringify(others) }),
  };
}

export async function send(name: string, request: TestRequest, signal: AbortSignal): Promise<Outcome> {
  const options = {
    headers: headersOf(request),
    init: { body: request.body || undefined, signal },
  };
  try {
    const answer = await read<TestInvokeResult | { id: string }>(
      functionApi.invoke.$post({ ...named(name), query: queryOf(request) }, options),
    );
    return "id" in answer ? { kind: "accepted", id: answer.id } : { kind: "answered", result: answer };
  } catch (error) {
    if (error instanceof ApiError && "latency_ms" in error.body)
      return { kind: "answered", result: error.body as TestInvokeResult };
    if (signal.aborted) return { kind: "stopped" };
    // A body that breaks off is a TypeError. After any other failure the call was not made.
    if (error instanceof Unreachable || error instanceof TypeError) return { kind: "cut" };
    throw error;
  }
}
