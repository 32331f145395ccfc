import { EventEmitter, once } from "node:events";
import { gzipSync } from "node:zlib";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";
import { setCookie } from "hono/cookie";
import { streamSSE } from "hono/streaming";
import { digest } from "./digest.js";

const app = new Hono();
const gate = new EventEmitter().setMaxListeners(0);

app.use("/static/*", serveStatic({ root: "./public", rewriteRequestPath: (path) => path.slice(7) }));
app.all("/echo/*", async (c) => {
  const { "x-tag": tag, cookie, "content-type": type } = c.req.header();
  const { method, path } = c.req;
  const body = digest(await c.req.arrayBuffer());
  return c.json({
    method,
    path,
    raw: new URL(c.req.url).pathname,
    query: c.req.queries(),
    tag,
    cookie,
    type,
    body,
  });
});
app.post("/json", async (c) => c.json({ parsed: await c.req.json() }));
app.post("/form", async (c) => c.json(await c.req.parseBody({ all: true })));
app.post("/upload", async (c) => {
  const { note, file } = await c.req.parseBody<{ note: string; file: File }>();
  return c.json({ note, name: file.name, body: digest(await file.arrayBuffer()) });
});
app.get("/cookies", (c) => {
  setCookie(c, "a", "1");
  setCookie(c, "b", "x y", { httpOnly: true });
  return c.text("set");
});
app.get("/gzip", (c) =>
  c.body(gzipSync("squeezed"), 200, { "content-encoding": "gzip", "content-type": "text/plain" }),
);
app.get("/redirect", (c) => c.redirect("/echo/there", 303));
app.get("/empty", (c) => c.body(null, 204));
app.get("/healthz", (c) => c.text("unwell", 503));
app.get("/fail", () => Promise.reject(new Error("private words")));
app.get("/link", (c) =>
  c.text(`${new URL(c.req.url).host}${c.req.header("x-forwarded-prefix") ?? ""}/cookies`),
);
app.get("/stream", (c) =>
  streamSSE(c, async (stream) => {
    await stream.writeSSE({ data: "first" });
    await once(gate, "open");
    await stream.writeSSE({ data: "second" });
  }),
);
app.get("/wait", async (c) => c.text((await once(gate, "open")) && "through"));
app.get("/waiting", (c) => c.json(gate.listenerCount("open")));
app.post("/open", (c) => c.json(gate.emit("open")));

export default app;
