// Every method with every kind of body, over reused connections, through each backend's client. The server is Node's,
// whose parser would take any stray byte for the start of the next request.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { InternalRouter } from "#backends/fission/cluster/internal-router.ts";
import { Signer } from "#backends/fission/cluster/signing.ts";
import { SocketClient } from "#backends/local/http/socket-client.ts";
import { callPod } from "#backends/pods/call-pod.ts";
import { httpMethods } from "#functions/route.ts";
import { ArrivingBody } from "#gateway/bodies/arriving-body.ts";
import { BodyFile } from "#gateway/bodies/body-file.ts";
import { Daemon } from "#test/daemon.ts";
import { scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";

const SERVER = `const { createHash } = require("crypto");
const counts = { requests: 0, connections: 0, errors: 0 };
for (const address of [{ host: "127.0.0.1", port: process.argv[2] }, { path: process.argv[3] }])
  require("http").createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    if (request.url === "/counts") return response.end(JSON.stringify(counts));
    counts.requests++;
    const hash = createHash("sha256");
    for await (const bytes of request) hash.update(bytes);
    const { method, url, headers } = request;
    response.setHeader("seen", JSON.stringify([method, url.split("/").at(-1), hash.digest("hex")]));
    response.setHeader("signed", headers["x-fission-auth-signature"] + " " + headers["x-fission-auth-timestamp"]).end("ok");
  }).on("connection", () => counts.connections++).on("clientError", (_, socket) => socket.destroy(void counts.errors++)).listen(address);`;

const folder = scratchDirectory({ "server.cjs": SERVER });
const [[port], socketPath] = [freePorts(1), join(folder, "s")];
const url = `http://127.0.0.1:${port}`;
const counts = async () => (await fetch(`${url}/counts`)).json();
let server: Daemon;

beforeAll(async () => {
  server = new Daemon("node", {}, { command: [join(folder, "server.cjs"), `${port}`, socketPath] });
  await server.until(counts);
});
afterAll(() => server.stop());

const signer = new Signer(new Uint8Array(32), "router-internal");
const socketClient = new SocketClient(socketPath);
const router = new InternalRouter({ publicUrl: url, internal: { url, signer } });

function arriving(parts: Uint8Array[], length?: number) {
  const body = ReadableStream.from(parts.map((part) => Uint8Array.from(part)));
  return new ArrivingBody(new Request(url, { method: "POST", body }), length, { bytes: Infinity });
}

const wholeBodies = {
  none: () => undefined,
  bytes: (parts) => Buffer.concat(parts),
  file(parts, files) {
    const file = files.adopt(new BodyFile(folder), (opened) => opened.close());
    for (const part of parts) file.append(part);
    return file;
  },
};
const allBodies = {
  ...wholeBodies,
  sized: (parts) => arriving(parts, Buffer.concat(parts).length),
  chunked: (parts) => arriving(parts),
};

const clients = {
  "the local engine": {
    bodies: allBodies,
    async send(call) {
      const { body, ...init } = await socketClient.send(call).reply;
      return new Response(body, init);
    },
  },
  "the pods driver": {
    bodies: allBodies,
    send: async (call) => (await callPod({ address: "127.0.0.1", port }, call, 60_000)).response,
  },
  Fission: {
    bodies: wholeBodies,
    async send(call, bodySha256) {
      const { response } = await router.call({ namespace: "n", name: "f" }, call);
      const [signature, seconds] = response.headers.get("signed").split(" ");
      const signed = { method: call.method, path: `/fission-function/n/f${call.path}`, bodySha256 };
      expect(signature).toBe(signer.headersFor(signed, seconds * 1000)["x-fission-auth-signature"]);
      return response;
    },
  },
};

/** The gateway refuses CONNECT. */
const methods = [...httpMethods.filter((method) => method !== "CONNECT"), "PROPFIND"];
const part = fc.oneof(
  fc.uint8Array({ maxLength: 40 }),
  fc
    .constantFrom("GET /smuggled HTTP/1.1\r\nhost: a\r\n\r\n", "0\r\n\r\n", "\r\n")
    .map((text) => Buffer.from(text)),
  fc.constantFrom(65_535, 65_537, 400_000).map((size) => Buffer.alloc(size, `${size}`)),
);
const lies = fc.subarray([
  ["content-length", "7"],
  ["transfer-encoding", "chunked"],
]);

test.each(Object.keys(clients))(
  "through the client of %s, each request arrives whole and alone",
  async (name) => {
    const { bodies, send } = clients[name];
    const pairs = methods.flatMap((method) => Object.keys(bodies).map((kind) => [method, kind]));
    const contents = fc.array(fc.tuple(fc.array(part, { maxLength: 4 }), lies), {
      minLength: pairs.length,
      maxLength: pairs.length,
    });
    const before = await counts();
    let sent = 0;
    const property = fc.asyncProperty(
      fc.shuffledSubarray(pairs, { minLength: pairs.length }),
      contents,
      async (order, filled) => {
        using files = new DisposableStack();
        for (const [index, [method, kind]] of order.entries()) {
          const [parts, headers] = filled[index];
          const digest = Bun.SHA256.hash(Buffer.concat(kind === "none" ? [] : parts), "hex");
          const call = {
            method,
            path: `/${++sent}`,
            headers: new Map(headers),
            body: bodies[kind](parts, files),
          };
          const response = await send(call, digest);
          expect([JSON.parse(response.headers.get("seen")), await response.text()]).toEqual([
            [method, `${sent}`, digest],
            method === "HEAD" ? "" : "ok",
          ]);
        }
      },
    );
    await fc.assert(property, { seed: 9112, numRuns: 10 });
    const after = await counts();
    expect([after.requests - before.requests, after.errors]).toEqual([sent, 0]);
    expect(after.connections - before.connections).toBeLessThan(sent / 5);
  },
);
