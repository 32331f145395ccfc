// Every relay must do the same, byte for byte. Each stands here between two plain sockets.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { on, once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { relays } from "#languages/servers/launcher.ts";
import { expectHeldAnswers } from "#test/early-answers.ts";
import { scratchDirectory } from "#test/files.ts";
import { describeWith, type Tool } from "#test/tools.ts";

const CALL = "x-sless-call: ns/fn";
const REPORT = '{"version":"ab12cd","warnings":["café  au lait"]}';
const head = (...lines: string[]) => `${lines.join("\r\n")}\r\n\r\n`;

/** Reads until the text ends so. */
async function readUntil(socket: Socket, end = "\r\n\r\n"): Promise<string> {
  let text = "";
  for await (const [bytes] of on(socket.resume(), "data", { close: ["close"] })) {
    text += bytes.toString("latin1");
    if (text.endsWith(end)) break;
  }
  socket.pause();
  return text;
}

for (const language of ["nodejs", "python", "php", "ruby", "perl"] as const) {
  const { interpreter, source } = relays[language];
  const command = interpreter.split(" ");

  describeWith(language === "nodejs" ? [] : [command[0] as Tool], `the relay for ${language}`, () => {
    const server = createServer({ pauseOnConnect: true });
    const accepted = on(server, "connection");
    const processes: Bun.Subprocess[] = [];
    let path: string;

    async function startRelay(port: number, env = {}): Promise<string> {
      const folder = scratchDirectory({ relay: source, "package.json": "{}" });
      const relay = Bun.spawn([...command, "relay", "s"], {
        cwd: folder,
        detached: true,
        env: { ...process.env, SLESS_CALL_MARK: `\n${CALL}\r`, ...env },
        stdin: Buffer.from(`127.0.0.1 ${port} key ${REPORT}\n`),
      });
      processes.push(relay);
      expect(Buffer.from((await relay.stdout.getReader().read()).value ?? []).toString()).toStartWith(
        "listening",
      );
      return join(folder, "s");
    }

    beforeAll(async () => {
      await once(server.listen(0, "127.0.0.1"), "listening");
      path = await startRelay((server.address() as AddressInfo).port);
    });
    afterAll(() => {
      for (const relay of processes) relay.kill();
      server.close();
    });

    async function call(request: string) {
      const client = connect(path).on("error", () => {});
      client.write(request, "latin1");
      const served: Socket = (await accepted.next()).value[0].on("error", () => {});
      const seen = await readUntil(served);
      return { client, served, seen, [Symbol.dispose]: () => client.destroy() };
    }

    async function ask(request: string, at = path): Promise<string> {
      const client = connect(at);
      client.write(request);
      return (await buffer(client)).toString();
    }

    test("gives the server the caller's view, and the caller the server's", async () => {
      using it = await call(
        head(
          ...["PATCH /a/b;c?q=%2f HTTP/1.1", "Host: 10.0.0.1:8888", "Connection: keep-alive", CALL],
          ...["X-Forwarded-Host: shop.test, proxy", "X-Sless-Path: /a%2Fb%3bc", "X-Sless-Invoker: secret"],
          ...[
            "Content-Type: application/vnd.sless.event",
            "x-sless-content-type: text/csv",
            "x-sless-cors: 1",
          ],
          ...["x-sless-cors-access-control-request-method: PUT", "x-sless-attempt: 2", "X-Odd: \xe9$1\\1"],
        ),
      );
      expect(it.seen).toBe(
        head(
          ...["PATCH /a%2Fb%3bc?q=%2f HTTP/1.1", "X-Forwarded-Host: shop.test, proxy"],
          ...["access-control-request-method: PUT", "x-sless-attempt: 2", "X-Odd: \xe9$1\\1"],
          ...["content-type: text/csv", "host: shop.test", "connection: close"],
        ),
      );
      const [hints, cookies] = [
        head("HTTP/1.1 103 Early Hints", "Link: </a>"),
        "Set-Cookie: a\r\nSet-Cookie: b",
      ];
      const body = "connection: x\r\n\r\nend";
      it.served.end(
        hints +
          head("HTTP/1.0 201 Made", "Connection: keep-alive", "Access-Control-Max-Age: 1", cookies) +
          body,
      );
      expect((await buffer(it.client)).toString()).toBe(
        hints +
          head("HTTP/1.0 201 Made", "x-sless-cors-Access-Control-Max-Age: 1", cookies, "connection: close") +
          body,
      );
    });

    test("takes no other path than the one that was routed", async () => {
      for (const spelled of ["/admin", "/a b", "/a?b"]) {
        const routed = spelled === "/admin" ? "/" : `/a${encodeURIComponent(spelled[2] ?? "")}b`;
        using it = await call(head(`GET ${routed} HTTP/1.1`, "host: a", CALL, `x-sless-path: ${spelled}`));
        expect(it.seen).toStartWith(`GET ${routed} HTTP/1.1\r\n`);
      }
    });

    test("passes bytes both ways at once, while other calls are open", async () => {
      using waiting = await call(head("GET /slow HTTP/1.1", "host: a", CALL));
      using it = await call(
        head("GET / HTTP/1.1", "host: a", "Connection: Upgrade", "Upgrade: websocket", CALL),
      );
      expect(it.seen).toEndWith("Upgrade: websocket\r\nhost: a\r\nconnection: upgrade\r\n\r\n");
      const switching = head("HTTP/1.1 101 Switching Protocols", "Connection: Upgrade");
      it.served.write(switching);
      expect(await readUntil(it.client)).toBe(switching);

      const bytes = `${randomBytes(3_000_000).toString("latin1")}the end`;
      it.served.pipe(it.served);
      it.client.write(bytes, "latin1");
      expect(Bun.hash(await readUntil(it.client, "the end"))).toBe(Bun.hash(bytes));

      // The server learns that its caller has left.
      waiting.client.destroy();
      await once(waiting.served.resume(), "close");
    });

    test("passes on an answer that comes before the upload has ended", async () => {
      using it = await call(head("POST / HTTP/1.1", "host: a", CALL, "content-length: 9000000"));
      it.served.end(head("HTTP/1.1 413 Too Large"), () => it.served.destroy());
      await once(it.served, "close");
      it.client.write(Buffer.alloc(1_000_000));
      expect(await readUntil(it.client)).toBe(head("HTTP/1.1 413 Too Large", "connection: close"));
    });

    test("passes on an answer whose server has reset the connection, though the upload meets the reset first", async () => {
      using it = await call(head("POST / HTTP/1.1", "host: a", CALL, "content-length: 9000000"));
      const group = -processes[0].pid;
      // The relay is stopped so that it finds both at once. Some relays have a process for each call.
      process.kill(group, "SIGSTOP");
      try {
        await promisify(it.client.write).call(it.client, "more");
        await promisify(it.served.write).call(it.served, head("HTTP/1.1 413 Too Large"));
        await once(it.served.resetAndDestroy(), "close");
      } finally {
        process.kill(group, "SIGCONT");
      }
      expect(await readUntil(it.client)).toBe(head("HTTP/1.1 413 Too Large", "connection: close"));
    });

    test("if told to, holds an answer until the upload has ended", async () => {
      await using echo = createHttpServer((request, response) =>
        request.url === "/ignore" ? response.end("ignored") : request.pipe(response),
      );
      await once(echo.listen(0, "127.0.0.1"), "listening");
      const variables = { SLESS_HOLDS_ANSWERS: "true", SLESS_CALL_MARK: "post /" };
      await expectHeldAnswers({
        socketPath: await startRelay((echo.address() as AddressInfo).port, variables),
      });
    });

    test("answers probes and health checks itself, and refuses what is no call of its function", async () => {
      expect(await ask(head("GET / HTTP/1.1", "X-Sless-Probe: key"))).toEndWith(`\r\n\r\n${REPORT}\n`);
      const statuses = [
        [200, "GET /health HTTP/1.1"],
        [200, "POST /v2/specialize HTTP/1.1"],
        [421, "GET / HTTP/1.1", "x-sless-probe: kez"],
        [421, "GET /health HTTP/1.1", `${CALL}2`],
      ] as const;
      for (const [status, ...lines] of statuses)
        expect(await ask(head(...lines))).toStartWith(`HTTP/1.1 ${status}`);
      using it = await call(head("GET /health HTTP/1.1", "host: a", CALL));
      expect(it.seen).toStartWith("GET /health ");
    });

    test("fails calls if the server did not start", async () => {
      expect(await ask(head("GET / HTTP/1.1", CALL), await startRelay(0))).toStartWith("HTTP/1.1 500");
    });
  });
}
