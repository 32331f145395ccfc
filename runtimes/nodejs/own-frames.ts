/** What stack traces call the local server's code. Its path would tell a tenant where the machine keeps its data. */
export const SERVER_SCRIPT = "sless:server";

const OWN_FRAME = new RegExp(`\\n +at [^\\n]*(${SERVER_SCRIPT}|/sless_adapter\\.mjs):\\d+:\\d+\\)?`, "g");

/** The server and the adapter are minified, so their frames would only bury those of the user's code. */
export function withoutOwnFrames(trace: string): string {
  return trace.replace(OWN_FRAME, "");
}
