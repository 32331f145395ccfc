import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, request } from "node:https";
import type { Socket } from "node:net";
import { ApiClient } from "#store/kubernetes/client.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { issueCertificate } from "./certificates.ts";
import type { ControlPlane } from "./control-plane.ts";

/** An answer to give in the server's place, or a connection cut at that point of the exchange. */
export type Fault =
  | { status: number; headers?: Record<string, string>; body?: object }
  | "drop the request"
  | "drop the answer"
  | "drop half the answer";

/** Stands before a control plane, passes requests on as its administrator, and spoils those that it is told to. */
export class FaultyProxy {
  url = "";
  connections = 0;
  /** As `GET /path?query`. */
  readonly requests: string[] = [];
  readonly #faults: { matching: RegExp; fault: Fault; first?: () => Promise<unknown> }[] = [];
  readonly #sockets = new Set<Socket>();
  readonly #server;

  private constructor(private readonly plane: ControlPlane) {
    const { cert, key } = issueCertificate("/CN=proxy", { issuer: plane.authority, names: "IP:127.0.0.1" });
    this.#server = createServer({ cert, key, keepAliveTimeout: 180_000 }, (incoming, outgoing) =>
      this.#handle(incoming, outgoing),
    );
    this.#server.on("secureConnection", (socket) => {
      this.connections++;
      this.#sockets.add(socket);
    });
  }

  static async start(plane: ControlPlane) {
    const proxy = new FaultyProxy(plane);
    await new Promise((resolve) => proxy.#server.listen(0, "127.0.0.1", resolve));
    proxy.url = `https://127.0.0.1:${proxy.#server.address().port}`;
    return proxy;
  }

  store(pageSize?: number) {
    const credentials = async () => ({ tls: { ca: this.plane.authority.cert } });
    return new KubernetesStore(new ApiClient({ server: this.url, credentials }), pageSize);
  }

  /** Spoils the next request that matches, after doing `first`. */
  spoil(matching: RegExp, fault: Fault, first?: () => Promise<unknown>) {
    this.#faults.push({ matching, fault, first });
  }

  count(matching: RegExp) {
    return this.requests.filter((line) => matching.test(line)).length;
  }

  cutConnections() {
    for (const socket of this.#sockets) socket.destroy();
    this.#sockets.clear();
  }

  [Symbol.dispose]() {
    this.#server.close();
    this.cutConnections();
  }

  async #handle(incoming: IncomingMessage, outgoing: ServerResponse) {
    const line = `${incoming.method} ${incoming.url}`;
    this.requests.push(line);
    const index = this.#faults.findIndex(({ matching }) => matching.test(line));
    const [{ fault, first } = {}] = index < 0 ? [] : this.#faults.splice(index, 1);
    await first?.();
    if (fault === "drop the request") incoming.socket.destroy();
    else if (typeof fault === "object") {
      outgoing.writeHead(fault.status, fault.headers).end(fault.body && `${JSON.stringify(fault.body)}\n`);
    } else this.#forward(incoming, outgoing, fault);
  }

  #forward(incoming: IncomingMessage, outgoing: ServerResponse, fault?: Fault) {
    const headers = { ...incoming.headers, authorization: `Bearer ${this.plane.token}` };
    const options = { method: incoming.method, headers, ca: this.plane.authority.cert };
    const cut = () => incoming.socket.destroy();
    const upstream = request(this.plane.url + incoming.url, options, (answer) => {
      answer.on("error", cut);
      if (fault === "drop the answer") return cut();
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      if (!fault) return answer.pipe(outgoing);
      return answer.once("data", (chunk) => outgoing.write(chunk.subarray(0, 10), cut));
    });
    outgoing.on("close", () => outgoing.writableEnded || upstream.destroy());
    incoming.pipe(upstream.on("error", cut));
  }
}
