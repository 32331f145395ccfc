import type { ServerResponse } from "node:http";
import { Call } from "./call.ts";

const FRAMING = ["transfer-encoding", "connection", "keep-alive"];
const DECODED_BY_FETCH = /^(x-)?(gzip|deflate|br)$/i;

/** It goes by the tag, since the first use of the global `Response` loads all of `fetch`. */
export function isWebResponse(value: unknown): value is Response {
  return typeof value === "object" && value !== null && Reflect.get(value, Symbol.toStringTag) === "Response";
}

export async function sendWebResponse(answer: Response, response: ServerResponse): Promise<void> {
  const { status, statusText, headers, body, url } = answer;
  // What `fetch` returns is decoded already, though its headers still describe the encoded bytes.
  const isDecoded = url && DECODED_BY_FETCH.test(headers.get("content-encoding") ?? "");
  const dropped = isDecoded ? [...FRAMING, "content-encoding", "content-length"] : FRAMING;
  for (const [name, value] of headers) {
    if (name === "set-cookie") response.appendHeader(name, value);
    else if (!dropped.includes(name)) response.setHeader(name, value);
  }
  response.statusCode = status;
  if (statusText) response.statusMessage = statusText;
  if (body) await sendBody(body.getReader(), response);
  else response.end();
}

/** A body that is one piece, and ready at once, is sent with its length. Any other is sent as it comes. */
async function sendBody(
  reader: Pick<ReadableStreamDefaultReader<Uint8Array>, "read" | "cancel">,
  response: ServerResponse,
): Promise<void> {
  const cancel = (): void => void reader.cancel().catch(console.error);
  response.once("close", () => response.writableFinished || cancel());
  if (response.destroyed) return cancel();

  const nextTurn = new Promise<undefined>((resolve) => setImmediate(() => resolve(undefined)));
  let reading = reader.read();
  const first = await Promise.race([reading, nextTurn]);
  if (first) reading = reader.read();
  if (first && (await Promise.race([reading, nextTurn]))?.done) return void response.end(first.value);
  if (response.req.method === "HEAD") {
    response.end();
    return cancel();
  }

  // The code that fills the stream may yet call `waitUntil`.
  Call.of(response)?.expectWork();
  response.flushHeaders();
  if (first) response.write(first.value);
  for (let piece = await reading; !piece.done; piece = await reader.read()) {
    if (!response.write(piece.value) && !response.destroyed) await drained(response);
  }
  response.end();
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      response.off("drain", done).off("close", done);
      resolve();
    };
    response.on("drain", done).on("close", done);
  });
}
