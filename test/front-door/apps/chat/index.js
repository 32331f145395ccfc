// A chat as the examples of `ws` have it, beside a few routes that stream.
const { createHash, randomUUID } = require("node:crypto");
const { createServer } = require("node:http");
const { WebSocketServer } = require("ws");

const instance = randomUUID();
const closures = [];
const uploads = [];
const hooks = [];

const routes = {
  "/state": (_, response) => response.end(JSON.stringify({ instance, closures, uploads, hooks })),
  "/headers": (request, response) => response.end(JSON.stringify(request.headers)),
  "/echo": (request, response) => request.pipe(response),
  "/refuse": (_, response) => response.writeHead(413).end("too much"),
  "/slam": (_, response) => response.writeHead(413, { connection: "close" }).end("too much"),
  "/switch": (_, response) => response.writeHead(101, { connection: "upgrade", upgrade: "other" }).end(),
  "/hook": (request, response) => {
    let size = 0;
    request
      .on("data", (bytes) => {
        size += bytes.length;
      })
      .on("end", () => hooks.push(size));
    response.writeHead(202).end();
  },
  "/digest": (request, response) => {
    const hash = createHash("sha256");
    request.on("data", (bytes) => hash.update(bytes));
    request.on("end", () => response.end(`${request.method} ${hash.digest("hex")}`));
    request.on("close", () => uploads.push(request.complete ? "whole" : "aborted"));
  },
  "/ticks": (request, response) => {
    let left = Number(request.url.split("?")[1]);
    const timer = setInterval(() => (left-- > 0 ? response.write(".") : response.end(instance)), 1000);
    response.on("close", () => clearInterval(timer)).write("start");
  },
  "/throw": async (_, response) => {
    response.write("half");
    await new Promise((resolve) => setTimeout(resolve, 300));
    throw new Error("the database went away");
  },
};

const server = createServer((request, response) =>
  (routes[request.url.split("?")[0]] ?? routes["/state"])(request, response),
);

const room = new WebSocketServer({
  server,
  handleProtocols: (offered) => offered.has("chat.v2") && "chat.v2",
  verifyClient: ({ req }, done) => done(!req.url.includes("banned"), 403, "You are banned."),
});
room.on("headers", (headers) => headers.push("Set-Cookie: seat=7"));
room.on("connection", (socket, { url, headers }) => {
  socket.send(JSON.stringify({ instance, url, headers, greeting: process.env.GREETING }));
  socket.on("close", (code, reason) => closures.push(`${code} ${reason}`));
  socket.on("message", (message, isBinary) => {
    const command = isBinary ? "" : message.toString();
    if (command === "/leave") socket.close(4001, "as you wish");
    else if (command === "/drop") socket.terminate();
    else for (const member of room.clients) member.send(message, { binary: isBinary });
  });
});

server.listen(process.env.PORT);
