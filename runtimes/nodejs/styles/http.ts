/** Node's own `(req, res)`: a bare function, an app of a framework, or a server. */
import type { Server } from "node:net";
import { type BodyReader, hasBody } from "#runtimes/nodejs/adapter/body.ts";
import type { Offer } from "#runtimes/nodejs/adapter/exports.ts";
import { fail, guarded } from "#runtimes/nodejs/adapter/failure.ts";
import { hasMethods, isFunction, type UserFunction } from "#runtimes/nodejs/adapter/values.ts";
import type { App, Listener } from "#runtimes/nodejs/host.ts";
import { expressContext } from "#runtimes/nodejs/server/express-fields.ts";

interface Koa {
  callback(): Listener;
}

interface Fastify {
  ready(): PromiseLike<unknown>;
  server: Server;
}

export async function httpStyle(offer: Offer, bodies: BodyReader): Promise<App> {
  if (offer.kind === "server") return fromServer(offer.server);
  if (offer.kind !== "app") return fromFunction(offer.handler, bodies);
  const { app } = offer;
  if (isFunction(app)) return fromListener(app);
  if (hasMethods(app, "callback")) return fromListener((app as Koa).callback());
  await (app as Fastify).ready();
  return fromServer((app as Fastify).server);
}

function fromListener(listener: Listener): App {
  return { listener: (request, response) => guarded(response, () => listener(request, response)) };
}

function fromServer(server: Server): App {
  const takesUpgrades = server.listenerCount("upgrade") > 0;
  return {
    listener(request, response) {
      // `emit` would lose the promise of a listener that rejects, and leave its caller waiting.
      for (const listener of server.rawListeners("request"))
        void guarded(response, () => listener.call(server, request, response));
    },
    upgrade: takesUpgrades ? (...parameters) => server.emit("upgrade", ...parameters) : undefined,
  };
}

/** It gets what Google's and Vercel's functions do: Express's methods, a parsed body, and the stream unread. */
function fromFunction(handler: UserFunction, bodies: BodyReader): App {
  const call: Listener = (incoming, outgoing) => {
    const { request, response } = expressContext(incoming, outgoing);
    // Code for Google's functions reads `req.body.name` in a GET too.
    if (!hasBody(request)) request.body = {};
    request.next = (error?: unknown) => {
      if (error) fail(response, error);
      else if (!response.headersSent) response.sendStatus(404);
    };
    void guarded(response, () => handler.call(request, response, request.next));
  };
  return {
    usesExpress: true,
    listener: (request, response) => bodies.read(request, response, () => call(request, response), true),
  };
}
