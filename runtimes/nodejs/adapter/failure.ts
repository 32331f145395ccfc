import type { ServerResponse } from "node:http";
import { format } from "node:util";
import type { ERROR_HEADER } from "#languages/adapter.ts";
import { withoutOwnFrames } from "#runtimes/nodejs/own-frames.ts";
import { Call, encodedText } from "./call.ts";

const errorHeader: typeof ERROR_HEADER = "x-sless-error";

interface Refusal {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export const BARE_FAILURE: Refusal = {
  status: 500,
  headers: { "content-type": "text/plain; charset=utf-8" },
  body: "Internal Server Error",
};

let tellsCause = false;

/** For functions that are reached only through the gateway, which records the cause and keeps it from callers. */
export function tellCauses(): void {
  tellsCause = true;
}

/** Logs the error, and tells the caller nothing. Once an answer has begun, all that is left is to break it off. */
export function fail(response: ServerResponse, error: unknown, refusal?: Refusal): void {
  console.error(withoutOwnFrames(format(error)));
  if (response.writableEnded) return;
  if (response.headersSent) {
    response.destroy();
    return;
  }
  for (const name of response.getHeaderNames()) response.removeHeader(name);
  if (tellsCause) response.setHeader(errorHeader, encodedText(error));
  else Call.of(response)?.noteThrown(error);
  refuse(response, refusal);
}

export function refuse(response: ServerResponse, { status, headers, body } = BARE_FAILURE): void {
  // An empty message is replaced by the one that fits the status.
  response.statusMessage = "";
  response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body) }).end(body);
}

/** Runs work that answers by itself, and fails the call if it throws or rejects. */
export async function guarded(
  response: ServerResponse,
  work: () => unknown,
  refusal?: Refusal,
): Promise<void> {
  try {
    await work();
  } catch (error) {
    fail(response, error, refusal);
  }
}
