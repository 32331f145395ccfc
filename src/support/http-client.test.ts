import { expect, test } from "bun:test";
import { relay } from "./http-client.ts";

/** Reads requests as a strict server does: a body is as long as its header says, and the rest is the next request. */
function strictServer() {
  const requests = [];
  let pending = "";
  const data = (socket, bytes) => {
    pending += bytes.toString("latin1");
    const end = pending.indexOf("\r\n\r\n") + 4;
    const head = pending.slice(0, end);
    const length = Number(/^content-length: (\d+)/im.exec(head)?.[1] ?? 0);
    if (end < 4 || pending.length < end + length) return;
    requests.push({ head, line: head.split("\r\n")[0], body: pending.slice(end, end + length) });
    pending = pending.slice(end + length);
    socket.write("HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n");
  };
  const listener = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data } });
  const send = async (path: string, request: object) => {
    const url = new URL(`http://127.0.0.1:${listener.port}${path}`);
    await (await relay(url, { method: "GET", headers: [], ...request })).arrayBuffer();
  };
  return { requests, send, [Symbol.dispose]: () => listener.stop(true) };
}

test.each(["DELETE", "OPTIONS", "GET", "HEAD", "TRACE", "POST", "PUT", "PATCH"])(
  "the body of a %s arrives whole, and leaves the next call alone",
  async (method) => {
    using server = strictServer();
    await server.send("/first", { method, body: Buffer.from("GET /smuggled HTTP/1.1\r\n\r\n") });
    await server.send("/next", {});
    expect(server.requests).toMatchObject([
      { line: `${method} /first HTTP/1.1`, body: "GET /smuggled HTTP/1.1\r\n\r\n" },
      { line: "GET /next HTTP/1.1", body: "" },
    ]);
  },
);

test("framing headers that were given make way for the body's true length", async () => {
  using server = strictServer();
  const headers = Object.entries({ "Content-Length": "99", "transfer-encoding": "chunked" });
  await server.send("/first", { method: "DELETE", headers, body: Buffer.from("abc") });
  await server.send("/next", { method: "DELETE", headers });
  expect(server.requests.map(({ body }) => body)).toEqual(["abc", ""]);
  expect(server.requests.map(({ head }) => head).join()).not.toMatch(/transfer-encoding|99\r/i);
});
