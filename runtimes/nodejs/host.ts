/** The contract between the adapter and the server that loads it. */
import { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import type * as bodyParser from "body-parser";

export type Listener = (request: IncomingMessage, response: ServerResponse) => void;

export interface Prototypes {
  request: object;
  response: object;
}

export const PLAIN_PROTOTYPES: Prototypes = {
  request: IncomingMessage.prototype,
  response: ServerResponse.prototype,
};

/** What every handler style makes of the user's code. */
export interface App {
  listener: Listener;
  /** Whether requests and responses must have Express's methods when they reach the listener. */
  usesExpress?: boolean;
  /** An Express app's prototypes for requests and responses. Creating both with them spares the app a slow swap. */
  prototypes?: Prototypes;
  /** The `fission` style, for a call that Fission's stock server makes itself, as it does for a WebSocket. */
  stockHandler?: (context: unknown, callback: unknown) => void;
  /** Set if the app has a server of its own, which may take WebSockets. */
  upgrade?: (request: IncomingMessage, socket: Duplex, head: Buffer) => void;
  /** Resolves when the work that calls left behind has ended. */
  settled?: () => Promise<unknown>;
}

export type Parsers = Pick<typeof bodyParser, "json" | "raw" | "text" | "urlencoded">;

export interface Host {
  /** Lent to the adapter, which is added to every archive and so carries no library. */
  parsers: Parsers;
  /** How many proxies lie between the gateway and this server, if any do. */
  proxies?: number;
  /** From now on every request goes to this app, with its body unread. */
  serve(app: App): void;
}

const KEY = Symbol.for("sless.host");

/** Our own servers call this before they import the adapter. */
export function offerHost(host: Host): void {
  Reflect.set(globalThis, KEY, host);
}

/** There is none in Fission's stock server. */
export function offeredHost(): Host | undefined {
  return Reflect.get(globalThis, KEY);
}
