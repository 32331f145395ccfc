import type { IncomingMessage, ServerResponse } from "node:http";
import type { Request, Response } from "express";

export interface Context {
  request: Request;
  response: Response;
}

/** Adds the fields that Express's router would, to a request and a response that have its methods. */
export function expressContext(incoming: IncomingMessage, outgoing: ServerResponse): Context {
  const request = incoming as Request;
  const response = outgoing as Response;
  request.res = response;
  request.originalUrl = request.url;
  request.baseUrl = "";
  request.params = {};
  response.locals = {};
  return { request, response };
}
