import { isIP } from "node:net";
import { StreamedResponse } from "#gateway/bodies/streamed-response.ts";
import type { Answer } from "#gateway/gateway.ts";
import { bridge, Upgrade } from "#gateway/websockets/bridge.ts";
import { ABNORMAL_CLOSURE, type FunctionSocket } from "#invocation/function-socket.ts";
import type { Peer } from "#invocation/runner.ts";
import { coded } from "#support/messages/index.ts";
import { messageOf, Problem, systemCodeOf } from "#support/problem.ts";
import { problemResponse } from "#support/problem-response.ts";

export type RequestHandler = (request: Request, url: URL, peer?: Peer) => Answer | Promise<Answer>;

export interface ListenerOptions {
  /** What chooses the port, for the error if it is in use. */
  setting: string;
  maxMessageBytes?: number;
}

type BunServer = Bun.Server<FunctionSocket>;

const IDLE_SECONDS = 120;

/** Takes its port at once, so that a clash shows before anything else is started. */
export class Listener {
  #server: BunServer;
  /** Those that had earlier certificates, while they still have connections. */
  readonly #replaced = new Set<BunServer>();
  readonly #ready = Promise.withResolvers<RequestHandler>();
  #handler?: RequestHandler;
  #draining = false;

  constructor(
    private readonly hostname: string,
    port: number,
    private readonly options: ListenerOptions,
  ) {
    this.#server = this.#listen(port);
  }

  /** An address at which this machine reaches it. */
  get url(): string {
    const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[this.hostname] ?? this.hostname;
    return `http://${host.includes(":") ? `[${host}]` : host}:${this.port}`;
  }

  /** As `url`, but with the one address that it took of those that a name such as `localhost` has. */
  get numericUrl(): string {
    const { address } = this.#server as BunServer & { address?: { address: string } };
    if (isIP(this.hostname) || !address) return this.url;
    return `http://${isIP(address.address) === 6 ? `[${address.address}]` : address.address}:${this.port}`;
  }

  get port(): number {
    return this.#server.port ?? 0;
  }

  /** Requests that came earlier have been waiting for this. */
  serve(handler: RequestHandler): void {
    this.#handler = handler;
    this.#ready.resolve(handler);
  }

  /** Bun cannot change a server's certificates, so a new one takes the port. Open connections stay with the old. */
  useCertificates(tls: Bun.TLSOptions[]): void {
    if (this.#draining) return;
    const [old, { port }] = [this.#server, this];
    this.#replaced.add(old);
    void old.stop().then(() => this.#replaced.delete(old));
    this.#server = this.#listen(port, tls);
  }

  /** Goes on serving while load balancers learn that it is leaving, and asks each client to reconnect. */
  async drain(delayMs: number): Promise<void> {
    this.#draining = true;
    await Bun.sleep(delayMs);
  }

  /** Takes no more connections, and cuts off the requests that are still under way at this `performance.now()`. */
  async close(deadline: number): Promise<void> {
    this.#draining = true;
    const servers = [this.#server, ...this.#replaced];
    const isBusy = ({ pendingRequests, pendingWebSockets }: BunServer): boolean =>
      pendingRequests + pendingWebSockets > 0;
    void this.#server.stop();
    while (servers.some(isBusy) && performance.now() < deadline) await Bun.sleep(20);
    for (const server of servers) void server.stop(true);
  }

  #listen(port: number, tls?: Bun.TLSOptions[]): BunServer {
    const { hostname } = this;
    const { setting, maxMessageBytes = 0 } = this.options;
    try {
      return Bun.serve({
        hostname,
        port,
        tls,
        reusePort: false,
        // The gateway reads a request's framing as HTTP/1.1 has it.
        http2: false,
        development: false,
        idleTimeout: IDLE_SECONDS,
        // Each route has its own limit, and a refusal that names it.
        maxRequestBodySize: Number.MAX_SAFE_INTEGER,
        fetch: (request, server) => this.#answer(request, server),
        websocket: bridge(maxMessageBytes),
      });
    } catch (error) {
      const inUse = systemCodeOf(error) === "EADDRINUSE";
      const cause = inUse
        ? `port ${port} is in use. Stop what listens there, or choose another with ${setting}.`
        : messageOf(error);
      throw new Problem("unavailable", `Cannot listen on ${hostname}: ${cause}`);
    }
  }

  async #answer(request: Request, server: BunServer): Promise<Response | undefined> {
    const url = URL.parse(request.url);
    if (!url) return problemResponse(new Problem("bad_request", coded("bad_request_url")));
    const peer = server.requestIP(request) ?? undefined;
    // A function's own timeout bounds the wait for it, and may be longer than a connection may idle.
    server.timeout(request, 0);
    const answer = await (this.#handler ?? (await this.#ready.promise))(request, url, peer);
    if (answer instanceof Upgrade) return upgrade(request, server, answer);
    server.timeout(request, IDLE_SECONDS);
    if (answer instanceof StreamedResponse) keepOpen(request, server, answer);
    if (this.#draining) answer.headers.set("connection", "close");
    return answer;
  }
}

/** A function that is quiet is bounded by its own timeout, so only a caller that stops reading counts as idle. */
function keepOpen(request: Request, server: BunServer, { isWaiting, ended }: StreamedResponse): void {
  const timer = setInterval(
    () => isWaiting() && server.timeout(request, IDLE_SECONDS),
    (IDLE_SECONDS * 1000) / 2,
  );
  void ended.then(() => clearInterval(timer));
}

function upgrade(request: Request, server: BunServer, { headers, socket }: Upgrade): Response | undefined {
  if (server.upgrade(request, { headers, data: socket })) return undefined;
  socket.close({ code: ABNORMAL_CLOSURE, reason: "" });
  return problemResponse(new Problem("bad_request", coded("not_upgradable")));
}
