// The relay for Node. ../launch.sh has its contract. Each call is one connection, so only its two heads are read.
import { timingSafeEqual } from "node:crypto";
import { readSync, writeSync } from "node:fs";
import { createServer, Socket } from "node:net";
import { PassThrough, type Writable } from "node:stream";

const OWN_REQUEST = /^(GET \/health|POST \/v2\/specialize) /;
const NOT_PASSED_ON =
  /^(host|connection|keep-alive|x-sless-(probe|invoker|call|path|cors|content-type)):.*\r\n/gim;
const LONGEST_HEAD = 256 * 1024;
const ROUTER_PAUSE_MS = 2;

interface Order {
  host: string;
  port: number;
  probeKey: string;
  report: string;
}

/** Node closes a socket whose write fails, which would lose an answer that came before the server stopped reading. */
class ServerSocket extends Socket {
  override _write(chunk: unknown, encoding: BufferEncoding, done: () => void): void {
    super._write(chunk, encoding, () => done());
  }

  override _writev(chunks: { chunk: unknown; encoding: BufferEncoding }[], done: () => void): void {
    super._writev?.(chunks, () => done());
  }
}

function readOrder(): Order {
  writeSync(1, "called\n");
  const buffer = Buffer.alloc(65_536);
  let line = "";
  while (!line.endsWith("\n")) line += buffer.toString("latin1", 0, readSync(0, buffer) || process.exit(1));
  const [host = "", port, probeKey = "", ...report] = line.split(" ");
  return { host, port: Number(port), probeKey, report: report.join(" ") };
}

function header(head: string, name: string): string | undefined {
  return new RegExp(`^${name}: *(.*)\r$`, "im").exec(head)?.[1];
}

function answer(status: string, body = ""): string {
  return `HTTP/1.1 ${status}\r\nconnection: close\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
}

/** The answer to a request that is not for the server. */
function ownAnswer(head: string, { port, probeKey, report }: Order): string | undefined {
  const offered = Buffer.from(header(head, "x-sless-probe") ?? "", "latin1");
  if (offered.length === probeKey.length && timingSafeEqual(offered, Buffer.from(probeKey)))
    return answer("200 OK", report);
  if (head.toLowerCase().includes(process.env.SLESS_CALL_MARK ?? ""))
    return port ? undefined : answer("500 Internal Server Error", "Internal Server Error");
  return answer(
    OWN_REQUEST.test(head) && !header(head, "x-sless-call") ? "200 OK" : "421 Misdirected Request",
  );
}

function decoded(path: string): string {
  return path.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Undoes what the hops between the caller and the function did to a request. */
function requestHead(head: string): string {
  const spelled = header(head, "x-sless-path") ?? "";
  const type = header(head, "x-sless-content-type");
  const host = header(head, "x-forwarded-host")?.split(",")[0] || header(head, "host");
  const kept = (type === undefined ? head : head.replace(/^content-type:.*\r\n/gim, ""))
    .replace(/(?<= )[^ ?]+/, (path) =>
      !/[\s?#]/.test(spelled) && decoded(spelled) === decoded(path) ? spelled : path,
    )
    .replace(NOT_PASSED_ON, "")
    .replace(/^x-sless-cors-(?=access-control-)/gim, "");
  const connection = header(head, "upgrade") ? "upgrade" : "close";
  return `${kept}${type ? `content-type: ${type}\r\n` : ""}host: ${host}\r\nconnection: ${connection}\r\n\r\n`;
}

function responseHead(head: string, wrapsCors: boolean): string {
  if (/^\S+ 1/.test(head)) return `${head}\r\n`;
  const kept = head.replace(/^(connection|keep-alive):.*\r\n/gim, "");
  return `${wrapsCors ? kept.replace(/^(?=access-control-)/gim, "x-sless-cors-") : kept}connection: close\r\n\r\n`;
}

/** Passes on a head without its empty line, and leaves what follows it unread. */
function readHead(socket: Socket, onHead: (head: string) => void): void {
  let seen = Buffer.alloc(0);
  socket.on("data", function take(bytes: Buffer) {
    seen = Buffer.concat([seen, bytes]);
    const end = seen.indexOf("\r\n\r\n");
    if (end < 0) return void (seen.length > LONGEST_HEAD && socket.destroy());
    socket
      .off("data", take)
      .pause()
      .unshift(seen.subarray(end + 4));
    onHead(seen.toString("latin1", 0, end + 2));
  });
  socket.resume();
}

function passResponse(server: Socket, client: Writable, wrapsCors: boolean): void {
  readHead(server, (head) => {
    client.write(responseHead(head, wrapsCors), "latin1");
    if (/^\S+ 10[^1]/.test(head)) passResponse(server, client, wrapsCors);
    else server.pipe(client);
  });
}

/** Where to write the answer, which has no bound while it is held. */
function heldUntilUploaded(client: Socket, head: string): Writable {
  let awaited = process.env.SLESS_HOLDS_ANSWERS ? Number(header(head, "content-length")) : 0;
  if (!awaited) return client;
  if (header(head, "expect")) client.write("HTTP/1.1 100 Continue\r\n\r\n");
  const held = new PassThrough();
  held.write = (...chunk: unknown[]) =>
    Reflect.apply(PassThrough.prototype.write, held, chunk) || awaited > 0;
  client.on("data", function count(bytes: Buffer) {
    awaited -= bytes.length;
    if (awaited > 0) return;
    client.off("data", count);
    setTimeout(() => held.pipe(client), ROUTER_PAUSE_MS);
  });
  return held;
}

function serve(client: Socket, head: string, order: Order): void {
  const own = ownAnswer(head, order);
  if (own) return void client.resume().end(own, "latin1");
  const server = new ServerSocket().setNoDelay().connect(order.port, order.host);
  server.write(requestHead(head), "latin1");
  const answer = heldUntilUploaded(client, head);
  client.on("close", () => server.destroy()).pipe(server, { end: false });
  // The rest of an upload is still read, since closing on it could destroy the answer.
  server
    .on("error", () => {})
    .on("close", () => {
      client.unpipe(server).resume();
      answer.end();
    });
  passResponse(server, answer, header(head, "x-sless-cors") !== undefined);
}

let order: Order | undefined;
const place = process.argv[2] ?? "";
createServer({ noDelay: true }, (client) => {
  order ??= readOrder();
  const given = order;
  client.on("error", () => {});
  readHead(client, (head) => serve(client, head, given));
}).listen({ ...(Number(place) ? { port: Number(place) } : { path: place }), backlog: 4096 }, () =>
  writeSync(1, "listening\n"),
);
