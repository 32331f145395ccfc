// Budgets, back-pressure and shutdown, on one machine.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { eventually } from "#test/eventually.ts";
import { runSless, Server, sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { connect } from "#test/websocket.ts";
import { send } from "../styles/send.ts";
import { deployApp, everything, recorded } from "./apps.ts";
import { beginUpload } from "./http.suite.ts";

const MB = 1024 * 1024;
const server = sharedServer({
  SLESS_MAX_BODY_MB: "100",
  SLESS_BODY_MEMORY_MB: "6",
  SLESS_BODY_DISK_MB: "20",
  SLESS_CONCURRENCY_LIMIT: "3",
});

const LENGTH =
  "module.exports = ({ request }) => [request.headers['content-length'], request.rawBody.length];";
const urlOf = (tenant: Tenant, name: string) => `${tenant.server.url}/fn/${tenant.namespace}/${name}`;
const post = async (url: string, size: number) => {
  const { status, body } = await send(url, {
    method: "POST",
    path: "",
    body: Buffer.alloc(size),
    headers: { connection: "keep-alive" },
  });
  return `${status} ${body}`;
};

/** Writes until the other side has taken nothing for a second, and answers with how much it took. */
async function untilStalled(write: (bytes: Buffer, done: () => void) => void, most: number) {
  const bytes = Buffer.alloc(MB);
  let taken = 0;
  while (
    taken < most &&
    (await Promise.race([new Promise((done) => write(bytes, () => done(true))), Bun.sleep(1000)]))
  )
    taken += MB;
  return taken;
}

test("a plain handler gets any body whole and with its length, within its tenant's budget and the server's", async () => {
  const tenants = await Promise.all([server.tenant(), server.tenant(), server.tenant()]);
  for (const tenant of tenants) await tenant.deploy("f", { "index.js": LENGTH });
  const [ann, bob, eve] = tenants.map((tenant) => urlOf(tenant, "f"));
  for (const size of [10, 9 * MB]) {
    const answer = await fetch(ann, { method: "POST", body: ReadableStream.from([randomBytes(size)]) });
    expect(await answer.json()).toEqual([`${size}`, size]);
  }

  const held = [ann, bob].map((url) => beginUpload(url, { "content-length": 9 * MB }));
  // Once this much has been taken, the budget has been reserved.
  for (const upload of held) await new Promise((done) => upload.write(Buffer.alloc(9 * MB - 1), done));
  expect(await post(ann, 4 * MB)).toMatch(/^429 .*half of the limit of 20 MB \(SLESS_BODY_DISK_MB\)/);
  expect(await post(eve, 4 * MB)).toMatch(/^503 .*SLESS_BODY_DISK_MB/);
  expect(await post(ann, 100)).toBe('200 ["100",100]');
  held[0].destroy();
  expect((await once(held[1].end("x"), "response"))[0].statusCode).toBe(200);
  await eventually(async () => expect(await post(ann, 10 * MB)).toStartWith("200 "));
});

test("an app that reads nothing holds its caller back, in an upload and on a WebSocket", async () => {
  const tenant = await server.tenant();
  const DEAF = `const server = require("http").createServer(() => {}).on("upgrade", ({ headers }, socket) => {
    const accept = require("crypto").createHash("sha1").update(headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest("base64");
    socket.write("HTTP/1.1 101 OK\\r\\nupgrade: websocket\\r\\nconnection: upgrade\\r\\nsec-websocket-accept: " + accept + "\\r\\n\\r\\n");
  }).listen(3000);`;
  await tenant.deploy("deaf", { "index.js": DEAF }, everything("deaf"));
  const upload = beginUpload(urlOf(tenant, "deaf"), { "content-length": 100 * MB });
  expect(await untilStalled((bytes, done) => upload.write(bytes, done), 100 * MB)).toBeLessThan(50 * MB);
  upload.destroy();
  using member = await connect(urlOf(tenant, "deaf"));
  expect(await untilStalled((bytes, done) => member.socket.send(bytes, done), 100 * MB)).toBeLessThan(
    50 * MB,
  );
});

test("a caller that reads slowly loses no message", async () => {
  const url = await deployApp(await server.tenant(), "chat");
  using slow = await connect(url);
  await slow.next();
  slow.socket.pause();
  const sent = Array.from({ length: 40 }, (_, index) => Buffer.alloc(MB, index));
  for (const message of sent) await new Promise((done) => slow.socket.send(message, done));
  slow.socket.resume();
  for (const message of sent) expect(message.equals(await slow.next())).toBe(true);
});

test("sockets count against the tenant's limit and in its usage, and end with its suspension", async () => {
  const tenant = await server.tenant();
  const url = await deployApp(tenant, "chat");
  const members = await Promise.all([1, 2, 3].map(() => connect(url)));
  await expect(connect(url)).rejects.toMatchObject({ status: 429 });
  members.pop().socket.close();
  await eventually(async () => {
    const [used] = (await tenant.api("GET /usage")).body.by_function;
    expect([used.calls, used.gb_seconds > 0]).toEqual([1, true]);
  });
  members.push(await connect(url));
  await runSless(["tenants", "suspend", tenant.namespace, "--data-dir", server.dataDirectory]);
  for (const { closed } of members) expect(await closed).toStartWith("1008 ");
});

test("a route that is switched off closes its sockets", async () => {
  const tenant = await server.tenant();
  const { closed } = await connect(await deployApp(tenant, "chat"));
  expect((await tenant.api("PATCH /triggers/route/chat", { enabled: false })).status).toBe(200);
  expect(await closed).toStartWith("1008 ");
});

test("a timeout closes its instance's sockets, and a caller that leaves is not the function's failure", async () => {
  const tenant = await server.tenant();
  const url = await deployApp(tenant, "chat", { timeoutSec: 1, maxScale: 1 });
  using member = await connect(url);
  await expect((await fetch(`${url}/ticks?60`)).text()).rejects.toThrow();
  expect(await member.closed).toStartWith("1012 ");

  await tenant.deploy("slow", {
    "index.js": "module.exports = () => new Promise(() => console.log('called'));",
  });
  const leaving = new AbortController();
  tenant.call("/slow", { signal: leaving.signal }).catch(() => {});
  await eventually(async () =>
    expect((await tenant.api("GET /functions/slow/logs")).body.items).toHaveLength(1),
  );
  leaving.abort();
  expect(await recorded(tenant, "slow", "")).toMatchObject({
    status: 499,
    error: "The call was cut off before its answer came.",
  });
});

test("a handler or an app that takes no WebSockets answers as to any GET", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("plain", { "index.js": 'module.exports = () => "plain";' });
  await tenant.deploy("app", {
    "index.js": 'require("http").createServer((_, r) => r.end("app")).listen(3000);',
  });
  for (const name of ["plain", "app"])
    await expect(connect(urlOf(tenant, name))).rejects.toEqual({ status: 200, body: name });
  const headers = { connection: "upgrade", upgrade: "websocket", "sec-websocket-key": "short" };
  expect((await send(urlOf(tenant, "app"), { path: "", headers })).status).toBe(400);
});

test("a shutdown closes sockets in good order and records them, and a message past the limit closes its own", async () => {
  await using own = await new Server().start();
  const tenant = await own.tenant();
  const url = await deployApp(tenant, "chat");
  using greedy = await connect(url);
  greedy.socket.send(Buffer.alloc(MB + 1));
  expect(await greedy.closed).toMatch(/^100[69] /);
  using member = await connect(`${url}/last`);
  await own.stop();
  expect(await member.closed).toBe("1001 The server is stopping.");
  await own.start();
  expect(await recorded(tenant, "chat", "/last")).toMatchObject({ status: 101, error: null });
});

describeWith(["python3"], "Python", () => {
  test("a WSGI app may answer before it reads, gets a length for chunks, and has a broken stream recorded", async () => {
    const tenant = await server.tenant();
    const APP = `import time
def app(environ, start):
    path = environ["PATH_INFO"]
    start("413 Too Much" if path == "/refuse" else "200 OK", [("Connection", "close")] if path == "/refuse" else [])
    if path == "/throw":
        return broken()
    return [b"no" if path == "/refuse" else b"%d" % len(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))]
def broken():
    yield b"half"
    time.sleep(0.3)
    raise ValueError("the cursor was closed")
`;
    await tenant.deploy("w", { "main.py": APP }, { runtime: "python", ...everything("w") });
    const url = urlOf(tenant, "w");
    expect(await post(`${url}/refuse`, 9 * MB)).toBe("413 no");
    expect(
      await (await fetch(url, { method: "POST", body: ReadableStream.from([randomBytes(MB)]) })).text(),
    ).toBe(`${MB}`);
    await expect((await fetch(`${url}/throw`)).text()).rejects.toThrow();
    expect(await recorded(tenant, "w", "/throw")).toMatchObject({
      status: 502,
      error: expect.stringContaining("the cursor was closed"),
    });
    expect(server.log.split("\n").filter((line) => line && !line.startsWith("{"))).toEqual([]);
  });
});
