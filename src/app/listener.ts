import { messageOf, Problem, systemCodeOf } from "#support/problem.ts";
import { problemResponse } from "#support/problem-response.ts";

export type RequestHandler = (
  request: Request,
  url: URL,
  clientAddress?: string,
) => Response | Promise<Response>;

/** Takes its port at once, so that a clash shows before anything else is started. */
export class Listener {
  readonly #server: Bun.Server<undefined>;
  readonly #ready = Promise.withResolvers<RequestHandler>();
  #handler?: RequestHandler;
  #draining = false;

  constructor(
    private readonly hostname: string,
    port: number,
  ) {
    try {
      this.#server = Bun.serve({
        hostname,
        port,
        reusePort: false,
        development: false,
        idleTimeout: 120,
        // Each route has its own limit, and a refusal that names it.
        maxRequestBodySize: Number.MAX_SAFE_INTEGER,
        fetch: (request, server) => this.#answer(request, server),
      });
    } catch (error) {
      const inUse = systemCodeOf(error) === "EADDRINUSE";
      const cause = inUse
        ? `port ${port} is in use. Stop what listens there, or choose another.`
        : messageOf(error);
      throw new Problem("unavailable", `Cannot listen on ${hostname}: ${cause}`);
    }
  }

  /** An address at which this machine reaches it. */
  get url(): string {
    const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[this.hostname] ?? this.hostname;
    return `http://${host.includes(":") ? `[${host}]` : host}:${this.#server.port}`;
  }

  /** Requests that came earlier have been waiting for this. */
  serve(handler: RequestHandler): void {
    this.#handler = handler;
    this.#ready.resolve(handler);
  }

  /** Goes on serving while load balancers learn that it is leaving, and asks each client to reconnect. */
  async drain(delayMs: number): Promise<void> {
    this.#draining = true;
    await Bun.sleep(delayMs);
  }

  /** Takes no more connections, and gives the requests under way some time to end. */
  async close(graceMs: number): Promise<void> {
    const deadline = Date.now() + graceMs;
    void this.#server.stop();
    while (this.#server.pendingRequests > 0 && Date.now() < deadline) await Bun.sleep(20);
    void this.#server.stop(true);
  }

  async #answer(request: Request, server: Bun.Server<undefined>): Promise<Response> {
    const url = URL.parse(request.url);
    if (!url)
      return problemResponse(new Problem("bad_request", "The request's URL or Host header is not valid."));
    const clientAddress = server.requestIP(request)?.address;
    // A function's own timeout bounds the wait for it, and may be longer than a connection may idle.
    server.timeout(request, 0);
    const response = await (this.#handler ?? (await this.#ready.promise))(request, url, clientAddress);
    server.timeout(request, 120);
    if (this.#draining) response.headers.set("connection", "close");
    return response;
  }
}
