// Functions that begin their answer before they have read their request, which Fission's router cannot take.
import { expect } from "bun:test";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { type RequestOptions, request } from "node:http";
import { buffer, text } from "node:stream/consumers";

/** Each sends its body back as it comes. At /ignore it reads none of it. */
export const earlyAnswers = {
  http: `require("http").createServer((request, response) =>
  request.url.endsWith("/ignore") ? response.end("ignored") : request.pipe(response)).listen(80);`,
  wsgi: `
def app(environ, start_response):
    start_response("200 OK", [])
    if environ["PATH_INFO"].endswith("/ignore"): yield b"ignored"
    else: yield from iter(lambda: environ["wsgi.input"].read(65536), b"")
`,
  asgi: `
async def app(scope, receive, send):
    if scope["type"] != "http": return
    await send({"type": "http.response.start", "status": 200})
    message = {"more_body": True}
    while message.get("more_body"):
        message = {"body": b"ignored"} if scope["path"].endswith("/ignore") else await receive()
        await send({**message, "type": "http.response.body"})
`,
};

/** The body is more than the sockets between the two can buffer. */
export async function expectHeldAnswers(address: RequestOptions) {
  const body = randomBytes(16_000_000);
  for (const [path, expected] of Object.entries({ "/echo": body, "/ignore": Buffer.from("ignored") })) {
    const headers = { "content-length": body.length };
    const outgoing = request({ ...address, path, method: "POST", headers, agent: false });
    const answer = once(outgoing, "response").then(([response]) => buffer(response));
    await new Promise((written) => outgoing.write(body.subarray(0, -1), written));
    expect(outgoing.socket.bytesRead).toBe(0);
    outgoing.end(body.subarray(-1));
    expect(Bun.hash(await answer)).toBe(Bun.hash(expected));
  }
  const headers = { "content-length": 4, expect: "100-continue" };
  const asking = request({ ...address, path: "/echo", method: "POST", headers, agent: false });
  asking.once("continue", () => asking.end("told")).flushHeaders();
  expect(await text((await once(asking, "response"))[0])).toBe("told");
}
