import { IncomingMessage, ServerResponse } from "node:http";
import express from "express";

/**
 * Classes for a server's requests and responses. They are born with Express's prototypes, because swapping
 * them on each request, as Express does, costs more than all the rest.
 */
export const messageClasses = {
  IncomingMessage: class extends IncomingMessage {},
  ServerResponse: class extends ServerResponse {},
};

const app = express();

export function useExpressMethods(isWanted: boolean): void {
  const { IncomingMessage: request, ServerResponse: response } = messageClasses;
  Object.setPrototypeOf(request.prototype, isWanted ? app.request : IncomingMessage.prototype);
  Object.setPrototypeOf(response.prototype, isWanted ? app.response : ServerResponse.prototype);
}
