import { expect, test } from "bun:test";
import fc from "fast-check";
import { ResponseParser } from "./response-parser.ts";

function parse(text: string, pieceLength = text.length) {
  const result: { status?: number; body: string; reusable?: boolean } = { body: "" };
  const parser = new ResponseParser("GET", {
    onHead: ({ status }) => Object.assign(result, { status }),
    onData: (bytes) => Object.assign(result, { body: result.body + bytes.toString() }),
    onEnd: (reusable) => Object.assign(result, { reusable }),
  });
  for (let at = 0; at < text.length; at += pieceLength)
    parser.feed(Buffer.from(text.slice(at, at + pieceLength)));
  return result;
}

const CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

test("a body is the same however its bytes arrive", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ minLength: 1 })), fc.integer({ min: 1, max: 80 }), (parts, length) => {
      const body = parts.join("");
      const chunks = parts.map((part) => `${part.length.toString(16)}\r\n${part}\r\n`).join("");
      const sized = `HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
      for (const text of [sized, `${CHUNKED}${chunks}0\r\nTrailer: x\r\n\r\n`]) {
        expect(parse(text, length)).toEqual({ status: 200, body, reusable: true });
      }
    }),
  );
});

test("bytes past the end spoil the connection", () => {
  expect(parse("HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\nab")).toEqual({
    status: 200,
    body: "a",
    reusable: false,
  });
});

test("an HTTP/1.0 server's connection is not used again", () => {
  expect(parse("HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\na").reusable).toBe(false);
});

test.each([
  ["a status out of range", "HTTP/1.1 999 What\r\n\r\n"],
  ["a header without a name", "HTTP/1.1 200 OK\r\nwhat\r\n\r\n"],
  ["two lengths", "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n"],
  ["a chunk without a size", `${CHUNKED}what\r\n`],
  ["an endless head", "x".repeat(70_000)],
])("%s is refused", (_, text) => {
  expect(() => parse(text)).toThrow();
});
