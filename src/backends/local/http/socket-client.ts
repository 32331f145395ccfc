import type { Socket, SocketHandler } from "bun";
import type { InvokeRequest } from "#invocation/runner.ts";
import { Exchange } from "./exchange.ts";
import { RequestEncoder } from "./request-encoder.ts";

type Connection = Socket<{ exchange?: Exchange }>;

const MOST_IDLE_CONNECTIONS = 64;

/**
 * HTTP/1.1 with keep-alive, to one unix socket. Bun's `fetch` will not do: it opens such a socket anew for
 * each request, rewrites paths, adds headers, and lets one function's 256 slow calls hold up all others.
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

  /** Every later request carries these. */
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
