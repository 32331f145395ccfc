import crypto from "node:crypto";
import type { Response } from "express";

const NO_BODY = [204, 205, 304];

/**
 * Sends what Express's `send` would, for the commonest answer: text with no headers of its own, to a caller that has
 * none cached. It takes a fraction of the time. Says whether this was such an answer.
 */
export function sendText(response: Response, body: unknown): boolean {
  const { statusCode, req } = response;
  // Node has had `hash` since 20.12.
  if (typeof body !== "string" || !crypto.hash || NO_BODY.includes(statusCode)) return false;
  if (req.headers["if-none-match"] !== undefined || response.getHeaderNames().length > 0) return false;
  const length = Buffer.byteLength(body);
  const etag = `W/"${length.toString(16)}-${crypto.hash("sha1", body, "base64").slice(0, 27)}"`;
  response.writeHead(statusCode, [
    "Content-Type",
    "text/html; charset=utf-8",
    "Content-Length",
    String(length),
    "ETag",
    etag,
  ]);
  response.end(body);
  return true;
}
