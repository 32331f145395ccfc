import { createHash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import formbody from "@fastify/formbody";
import multipart from "@fastify/multipart";
import serveStatic from "@fastify/static";
import Fastify from "fastify";

const fastify = Fastify({ bodyLimit: 8 << 20 });
const gate = new EventEmitter().setMaxListeners(0);
const digest = (bytes = "") => createHash("sha256").update(bytes).digest("hex");

fastify.register(formbody);
fastify.register(multipart);
fastify.register(serveStatic, { root: join(import.meta.dirname, "public"), prefix: "/static/" });
fastify.register(async (raw) => {
  raw.removeAllContentTypeParsers();
  raw.addContentTypeParser("*", { parseAs: "buffer" }, (_request, body, done) => done(null, body));
  raw.all("/echo/*", async ({ method, url, params, query, headers, body }) => {
    const { "x-tag": tag, cookie, "content-type": type } = headers;
    return { method, url, params, query, tag, cookie, type, body: digest(body) };
  });
});
fastify.post("/json", async ({ body }) => ({ parsed: body }));
fastify.post("/form", async ({ body }) => body);
fastify.post("/upload", async (request) => {
  const file = await request.file();
  return { note: file.fields.note.value, name: file.filename, body: digest(await file.toBuffer()) };
});
fastify.get("/cookies", (_, reply) => reply.header("set-cookie", ["a=1", "b=2; HttpOnly"]).send("set"));
fastify.get("/gzip", (_, reply) => reply.header("content-encoding", "gzip").send(gzipSync("squeezed")));
fastify.get("/redirect", (_, reply) => reply.redirect("/echo/there", 303));
fastify.get("/empty", (_, reply) => reply.code(204).send());
fastify.get("/healthz", (_, reply) => reply.code(503).send("unwell"));
fastify.get("/fail", async () => Promise.reject(new Error("own words")));
fastify.get("/link", async ({ host, headers }) => `${host}${headers["x-forwarded-prefix"] ?? ""}/cookies`);
fastify.get("/stream", (_, reply) => reply.type("text/event-stream").send(Readable.from(events())));
fastify.get("/wait", async () => (await once(gate, "open")) && "through");
fastify.get("/waiting", async () => gate.listenerCount("open"));
fastify.post("/open", async () => gate.emit("open"));

async function* events() {
  yield "data: first\n\n";
  await once(gate, "open");
  yield "data: second\n\n";
}

try {
  await fastify.listen({ port: Number(process.env.PORT ?? 3000), host: "127.0.0.1" });
} catch (error) {
  console.error(error);
  process.exit(1);
}
