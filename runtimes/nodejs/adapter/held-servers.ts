// Keeps the code's own HTTP servers from binding, since calls reach them through the platform's server.
import { createServer, type ListenOptions, Server } from "node:net";
import { isFunction } from "./values.ts";

export interface HeldServer {
  server: Server;
  options: ListenOptions;
}

/** Linux gives out no port from here up by itself. */
const FIRST_SPARE_PORT = 61_000;

export class HeldServers {
  readonly held: HeldServer[] = [];
  /** Called once a server has told its listeners that it listens. */
  onListening?: () => void;
  readonly #listen = Server.prototype.listen;
  #isLoading = true;

  constructor() {
    const servers = this;
    Server.prototype.listen = function (this: Server, ...parameters: unknown[]) {
      const options = optionsOf(parameters);
      // A port that a call asks the system for is for the code's own use.
      const isOwnUse = !servers.#isLoading && !options.port;
      if (isOwnUse || !isHttp(this)) return Reflect.apply(servers.#listen, this, parameters);
      servers.#hold(this, options, parameters.find(isFunction));
      return this;
    };
  }

  /** The one on `PORT`, or else the first. */
  mainServer(): Server | undefined {
    return (this.held.find(({ options }) => options.port === Number(process.env.PORT)) ?? this.held[0])
      ?.server;
  }

  /** For an app. What starts to listen later, as a second address for the same app, is held too. */
  keep(): void {
    this.#isLoading = false;
  }

  /** For a plain handler, whose servers are its own affair: they bind after all. */
  release(): void {
    Server.prototype.listen = this.#listen;
    for (const { server, options } of this.held) {
      const relay = createServer({ allowHalfOpen: true }, (socket) => server.emit("connection", socket));
      relay.on("error", (error) => server.emit("error", error)).listen(options);
      server.once("close", () => relay.close());
    }
  }

  #hold(server: Server, asked: ListenOptions, callback?: () => void): void {
    const spare = FIRST_SPARE_PORT + Math.floor(Math.random() * (65_536 - FIRST_SPARE_PORT));
    const options = asked.path ? asked : { ...asked, port: Number(asked.port) || spare };
    const entry = { server, options };
    const own = {
      listening: true,
      address: () => options.path ?? addressOf(options),
      close: (closed?: () => void) => {
        this.held.splice(this.held.indexOf(entry), 1);
        for (const name of Object.keys(own)) Reflect.deleteProperty(server, name);
        if (closed) server.once("close", closed);
        process.nextTick(() => server.emit("close"));
        return server;
      },
    };
    Object.defineProperties(server, Object.getOwnPropertyDescriptors(own));
    if (callback) server.once("listening", callback);
    this.held.push(entry);
    setImmediate(() => {
      server.emit("listening");
      this.onListening?.();
    });
  }
}

/** An HTTPS server is no `http.Server`, and a server may get its listener later. */
function isHttp(server: Server): boolean {
  return server.listenerCount("request") > 0 || "httpAllowHalfOpen" in server;
}

function optionsOf([first, second]: unknown[]): ListenOptions {
  if (typeof first === "object" && first !== null) {
    const { port, host, path } = first as ListenOptions;
    return path ? { path } : { port, host };
  }
  if (typeof first === "string" && Number.isNaN(Number(first))) return { path: first };
  return { port: Number(first) || 0, host: typeof second === "string" ? second : undefined };
}

function addressOf({ host, port }: ListenOptions): object {
  const address = host === "localhost" ? "127.0.0.1" : host || "::";
  return { address, family: address.includes(":") ? "IPv6" : "IPv4", port };
}
