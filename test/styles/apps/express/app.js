const { createHash } = require("node:crypto");
const { EventEmitter, once } = require("node:events");
const { gzipSync } = require("node:zlib");
const express = require("express");
const multer = require("multer");

const app = express();
const gate = new EventEmitter().setMaxListeners(0);
const digest = (bytes = "") => createHash("sha256").update(bytes).digest("hex");

app.use("/static", express.static("public"));
app.all("/echo/*rest", async (req, res) => {
  const { method, originalUrl, params, query, headers } = req;
  const body = digest(Buffer.concat(await req.toArray()));
  const { "x-tag": tag, cookie, "content-type": type } = headers;
  res.json({ method, originalUrl, params, query, tag, cookie, type, body });
});
app.post("/json", express.json({ strict: false }), (req, res) => res.json({ parsed: req.body }));
app.post("/form", express.urlencoded(), (req, res) => res.json(req.body));
app.post("/upload", multer().single("file"), (req, res) =>
  res.json({ ...req.body, name: req.file.originalname, body: digest(req.file.buffer) }),
);
app.get("/cookies", (_, res) => res.cookie("a", "1").cookie("b", "x y", { httpOnly: true }).send("set"));
app.get("/gzip", (_, res) => res.set("content-encoding", "gzip").send(gzipSync("squeezed")));
app.get("/redirect", (_, res) => res.status(303).location("/echo/there").end());
app.get("/empty", (_, res) => res.sendStatus(204));
app.get("/healthz", (_, res) => res.status(503).send("unwell"));
app.get("/fail", async () => Promise.reject(new Error("private words")));
app.get("/link", (req, res) => res.send(`${req.host}${req.get("x-forwarded-prefix") ?? ""}/cookies`));
app.get("/stream", async (_, res) => {
  res.type("text/event-stream").write("data: first\n\n");
  await once(gate, "open");
  res.end("data: second\n\n");
});
app.get("/wait", async (_, res) => res.send((await once(gate, "open")) && "through"));
app.get("/waiting", (_, res) => res.json(gate.listenerCount("open")));
app.post("/open", (_, res) => res.json(gate.emit("open")));
app.use((error, _req, res, _next) => res.status(error.status ?? 500).json({ error: error.type ?? "own" }));

app.listen(process.env.PORT || 3000, "127.0.0.1", () => console.log("Listening"));
