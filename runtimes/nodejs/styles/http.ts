/** Node's own `(req, res)`: a bare function, an app of a framework, or a server. */
import { IncomingMessage, ServerResponse } from "node:http";
import type { Server, Socket } from "node:net";
import type { Duplex } from "node:stream";
import { type BodyReader, hasBody } from "#runtimes/nodejs/adapter/body.ts";
import { waitUntilFor } from "#runtimes/nodejs/adapter/call.ts";
import type { Offer } from "#runtimes/nodejs/adapter/exports.ts";
import { fail, guarded } from "#runtimes/nodejs/adapter/failure.ts";
import { runnerOf } from "#runtimes/nodejs/adapter/late-work.ts";
import { hasMethods, isFunction, type UserFunction } from "#runtimes/nodejs/adapter/values.ts";
import { type App, type Listener, PLAIN_PROTOTYPES, type Prototypes } from "#runtimes/nodejs/host.ts";
import { expressContext } from "#runtimes/nodejs/server/express-fields.ts";

interface Koa {
  callback(): Listener;
}

interface Fastify {
  ready(): PromiseLike<unknown>;
  server: Server;
}

export async function httpStyle(offer: Offer, bodies: BodyReader): Promise<App> {
  const app = await appOf(offer, bodies);
  return {
    ...app,
    listener: (request, response) =>
      app.listener(request, Object.assign(response, { waitUntil: waitUntilFor(response) })),
  };
}

async function appOf(offer: Offer, bodies: BodyReader): Promise<App> {
  if (offer.kind === "server") return fromServer(offer.server);
  if (offer.kind !== "app") return fromFunction(offer.handler, bodies);
  const { app } = offer;
  if (isFunction(app)) return fromListener(app);
  if (hasMethods(app, "callback")) return fromListener((app as Koa).callback());
  await (app as Fastify).ready();
  return fromServer((app as Fastify).server);
}

function fromListener(listener: Listener): App {
  return {
    listener: (request, response) => guarded(response, () => listener(request, response)),
    prototypes: expressOf(listener),
  };
}

function expressOf(listener: unknown): Prototypes | undefined {
  const { request, response } = Object(listener);
  return request instanceof IncomingMessage && response instanceof ServerResponse
    ? (listener as Prototypes)
    : undefined;
}

function fromServer(server: Server): App {
  const express = expressOf(server.rawListeners("request")[0]);
  const listener: Listener = (request, response) => {
    const listeners: object[] = server.rawListeners("request");
    // A library such as Socket.IO may since have put itself in front of Express.
    if (express && listeners[0] !== express) makePlain(request, response);
    // `emit` would lose the promise of a listener that rejects, and leave its caller waiting.
    for (const own of listeners as Listener[])
      void guarded(response, () => own.call(server, request, response));
  };
  return {
    listener,
    prototypes: express,
    upgrade(request, socket, head) {
      makePlain(request);
      // Node leaves this socket without a listener for errors, and a caller that hangs up is none of the app's.
      socket.on("error", () => {});
      if (!server.emit("upgrade", request, socket, head)) listener(request, responseOn(request, socket));
    },
  };
}

function makePlain(request: IncomingMessage, response?: ServerResponse): void {
  Object.setPrototypeOf(request, PLAIN_PROTOTYPES.request);
  if (response) Object.setPrototypeOf(response, PLAIN_PROTOTYPES.response);
}

/** A server that has no listener for upgrades answers them as any other request. */
function responseOn(request: IncomingMessage, socket: Duplex): ServerResponse {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket as Socket);
  socket.on("drain", () => response.emit("drain"));
  return response.once("finish", () => socket.end());
}

/** It gets what Google's and Vercel's functions do: Express's methods, a parsed body, and the stream unread. */
function fromFunction(handler: UserFunction, bodies: BodyReader): App {
  const run = runnerOf(handler);
  const call: Listener = (incoming, outgoing) => {
    const { request, response } = expressContext(incoming, outgoing);
    // Code for Google's functions reads `req.body.name` in a GET too.
    if (!hasBody(request)) request.body = {};
    request.next = (error?: unknown) => {
      if (error) fail(response, error);
      else if (!response.headersSent) response.sendStatus(404);
    };
    void guarded(response, () => run(response, () => handler.call(request, response, request.next)));
  };
  return {
    usesExpress: true,
    listener: (request, response) => bodies.read(request, response, () => call(request, response), true),
  };
}
