import { connect } from "node:net";
import type { Socket, SocketHandler } from "bun";
import { type HttpResult, openWebSocket } from "#invocation/http-call.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import { systemCodeOf } from "#support/problem.ts";
import { Exchange, UnreachedError } from "./exchange.ts";
import { RequestEncoder } from "./request-encoder.ts";

type Connection = Socket<{ exchange?: Exchange }>;

const MOST_IDLE_CONNECTIONS = 64;

/**
 * An HTTP/1.1 client with keep-alive for one unix socket. It exists for speed: Bun's `fetch` also reuses such
 * connections, but measured 1.3 times (16 calls at once) to 1.9 times (one at a time) the CPU time per call.
 * `fetch` also rewrites paths, adds headers, and runs at most 256 requests at a time in a process.
 */
export class SocketClient {
  readonly #idle: Connection[] = [];
  #encoder = new RequestEncoder();

  readonly #handler: SocketHandler<Connection["data"]> = {
    data: (socket, bytes) => {
      if (socket.data.exchange) socket.data.exchange.onReceived(bytes);
      else socket.terminate();
    },
    drain: (socket) => socket.data.exchange?.onWritable(),
    error: (socket) => socket.terminate(),
    close: (socket) => {
      const index = this.#idle.indexOf(socket);
      if (index !== -1) this.#idle.splice(index, 1);
      socket.data.exchange?.onClosed();
    },
  };

  constructor(private readonly path: string) {}

  /** Sets headers that every later request carries. */
  fixHeaders(headers: Record<string, string>): void {
    this.#encoder = new RequestEncoder(headers);
  }

  send(call: InvokeRequest, onOver?: (error: unknown) => void): Exchange {
    const exchange = new Exchange(call.method, this.#encoder.encode(call), onOver);
    const idle = this.#idle.pop();
    if (idle) this.#begin(exchange, idle);
    else void this.#connect(exchange);
    return exchange;
  }

  /** A WebSocket has a connection of its own. */
  async openWebSocket(call: InvokeRequest): Promise<HttpResult> {
    const headers = new Map([...call.headers, ...this.#encoder.fixedHeaders]);
    try {
      return await openWebSocket(new URL(`http://localhost${call.path}`), { ...call, headers }, () =>
        connect(this.path),
      );
    } catch (error) {
      const isUnreached = ["ECONNREFUSED", "ENOENT"].includes(systemCodeOf(error) ?? "");
      throw isUnreached ? new UnreachedError() : error;
    }
  }

  async #connect(exchange: Exchange): Promise<void> {
    try {
      this.#begin(exchange, await Bun.connect({ unix: this.path, data: {}, socket: this.#handler }));
    } catch {
      exchange.onClosed();
    }
  }

  #begin(exchange: Exchange, connection: Connection): void {
    connection.data.exchange = exchange;
    exchange.begin(connection, () => {
      connection.data.exchange = undefined;
      if (this.#idle.length < MOST_IDLE_CONNECTIONS) this.#idle.push(connection);
      else connection.terminate();
    });
  }
}
