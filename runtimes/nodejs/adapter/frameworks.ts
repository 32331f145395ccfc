// Learns what a route threw from a framework that catches it and answers by itself, and which routes work on afterwards.
import { subscribe } from "node:diagnostics_channel";
import type { ServerResponse } from "node:http";
import { Call } from "./call.ts";
import { currentCall } from "./current-call.ts";
import type { Offer } from "./exports.ts";
import { awaitsAfterAnswering, runAsWork } from "./late-work.ts";
import { hasMethods, isFunction, propertyOf } from "./values.ts";

type Next = (error: unknown) => void;

interface Layer {
  handle: ((request: unknown, response: unknown, next: unknown) => unknown) & { stack?: Layer[] };
  route?: { stack: Layer[] };
}

interface Express {
  use(handler: (error: unknown, request: unknown, response: unknown, next: Next) => void): void;
  _router?: { stack: Layer[] };
  router: { stack: Layer[] };
}

export function watchFrameworks(offer: Offer): void {
  if (offer.kind === "fetch") watchHono(offer.handler.holder);
  if (offer.kind !== "app" && offer.kind !== "server") return;
  const apps = offer.kind === "app" ? [offer.app] : offer.server.listeners("request");
  for (const app of apps) if (hasMethods(app, "use", "handle", "engine")) watchExpress(app as Express);
  watchKoa(offer.kind === "app" ? offer.app : undefined);
  subscribe("tracing:fastify.request.handler:error", (message) => {
    const { error, reply } = Object(message);
    Call.of(reply?.raw)?.noteThrown(error);
  });
}

/** Express offers an error to each later layer, so with one more at the end none is missed. */
function watchExpress(app: Express): void {
  app.use((error, _request, _response, next) => next(error));
  const { stack } = app._router ?? app.router;
  followLateWork(stack);
  const layers = Object.getPrototypeOf(stack.at(-1));
  // Express 5 renamed the method.
  for (const name of ["handle_error", "handleError"])
    noteBefore(layers, name, (error, _request, response) => Call.of(response)?.noteThrown(error));
}

function followLateWork(stack: Layer[]): void {
  for (const layer of stack) {
    const { handle, route } = layer;
    const inner = route?.stack ?? handle.stack;
    if (Array.isArray(inner)) followLateWork(inner);
    // With four parameters it handles errors.
    else if (handle.length < 4 && awaitsAfterAnswering(handle))
      layer.handle = (request, response, next) =>
        runAsWork(response as ServerResponse, () => handle(request, response, next));
  }
}

function watchKoa(app: unknown): void {
  noteBefore(propertyOf(app, "context"), "onerror", (error) => error && currentCall()?.noteThrown(error));
}

function watchHono(app: unknown): void {
  if (Object.hasOwn(Object(app), "errorHandler"))
    noteBefore(app, "errorHandler", (error) => currentCall()?.noteThrown(error));
}

function noteBefore(holder: unknown, name: string, note: (...parameters: unknown[]) => void): void {
  const original = propertyOf(holder, name);
  if (!isFunction(original)) return;
  Reflect.set(Object(holder), name, function (this: unknown, ...parameters: unknown[]) {
    note(...parameters);
    return Reflect.apply(original, this, parameters);
  });
}
