/** The headers of W3C Trace Context. */
export type TraceContext = { traceparent: string; tracestate?: string };

/** A later version may add fields at the end. */
const TRACEPARENT = /^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}(-[!-~]{0,200})?$/;
/** The standard asks for at least this many characters to be passed on. */
const TRACESTATE = /^[\t -~]{1,512}$/;

/** As the standard says, a `traceparent` that cannot be read is dropped, and its `tracestate` with it. */
export function traceContextIn(headers: { get(name: string): unknown }): TraceContext | undefined {
  const [traceparent, tracestate] = [headers.get("traceparent"), headers.get("tracestate")];
  if (typeof traceparent !== "string" || !TRACEPARENT.test(traceparent)) return undefined;
  return typeof tracestate === "string" && TRACESTATE.test(tracestate)
    ? { traceparent, tracestate }
    : { traceparent };
}
