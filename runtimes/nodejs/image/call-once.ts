import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import type * as contract from "#backends/pods/contract.ts";
import type { ERROR_HEADER, THROWN_HEADER } from "#languages/adapter.ts";

const resultMark: typeof contract.RESULT_MARK = "\x1esless-result ";
const errorHeader: typeof ERROR_HEADER = "x-sless-error";
const thrownHeader: typeof THROWN_HEADER = "x-sless-thrown";
const requestIdVariable: typeof contract.REQUEST_ID_VARIABLE = "SLESS_REQUEST_ID";
const LONGEST_RESULT = 64 * 1024;

/** Posts a run's event, which is in base64, and returns the line that tells its result. */
export async function callOnce(
  server: { host: string; port: number },
  event: string,
  settled?: () => Promise<unknown>,
): Promise<string> {
  const started = performance.now();
  const headers = {
    "content-type": "application/json",
    "x-request-id": process.env[requestIdVariable] ?? "",
  };
  const call = request({ ...server, method: "POST", headers, agent: false });
  const [answer] = await once(call.end(Buffer.from(event, "base64")), "response");
  const answered = await text(answer);
  await settled?.();
  const result: contract.RunResult = {
    status: answer.statusCode,
    body: answered.slice(0, LONGEST_RESULT + 1),
    error: answer.headers[errorHeader] ?? answer.headers[thrownHeader],
    durationMs: performance.now() - started,
  };
  return `${resultMark}${JSON.stringify(result)}\n`;
}
