import { IncomingMessage, ServerResponse } from "node:http";
import express from "express";
import { type App, PLAIN_PROTOTYPES } from "#runtimes/nodejs/host.ts";

/**
 * Classes for a server's requests and responses. They are created with Express's prototypes, because swapping
 * them on each request, as Express does, costs more than all the rest.
 */
export const messageClasses = {
  IncomingMessage: withReplaceablePrototype(IncomingMessage),
  ServerResponse: withReplaceablePrototype(ServerResponse),
};

const ownExpress = express();

/** Applies to the requests that arrive from now on. */
export function usePrototypesFor({ usesExpress, prototypes }: Pick<App, "usesExpress" | "prototypes">): void {
  const { request, response } = prototypes ?? (usesExpress ? ownExpress : PLAIN_PROTOTYPES);
  Reflect.set(messageClasses.IncomingMessage, "prototype", request);
  Reflect.set(messageClasses.ServerResponse, "prototype", response);
}

/** A class's `prototype` cannot be replaced, but a function's can. */
function withReplaceablePrototype<Class extends new (...parameters: never[]) => object>(base: Class): Class {
  function Message(this: object, ...parameters: unknown[]): void {
    Reflect.apply(base, this, parameters);
  }
  return Message as unknown as Class;
}
