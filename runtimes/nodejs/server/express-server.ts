import { createServer, IncomingMessage, type Server, ServerResponse } from "node:http";
import { json, raw, text, urlencoded } from "body-parser";
import express, { type Request, type Response } from "express";
import { parseJson } from "#support/json.ts";

type Listener = (request: Request, response: Response) => void;
type BodyError = Error & { status?: number; type?: string; body?: string };

const limit = "1mb";
const parsers = [
  urlencoded({ extended: false, limit }),
  json({ limit }),
  raw({ limit }),
  text({ type: "text/*", limit }),
];

/**
 * Serves Express's own requests and responses without its router. They are born with its prototypes,
 * because swapping them on each request, as Express does, costs more than all the rest.
 */
export function createExpressServer(listener: Listener): Server {
  const app = express();
  class ExpressRequest extends IncomingMessage {}
  class ExpressResponse extends ServerResponse<ExpressRequest> {}
  Object.setPrototypeOf(ExpressRequest.prototype, app.request);
  Object.setPrototypeOf(ExpressResponse.prototype, app.response);

  const options = { IncomingMessage: ExpressRequest, ServerResponse: ExpressResponse, maxHeaderSize: 65_536 };
  const server = createServer(options, (incoming, outgoing) => {
    const request = incoming as Request;
    const response = outgoing as Response;
    request.res = response;
    request.originalUrl = request.url;
    request.baseUrl = "";
    request.params = {};
    response.locals = {};
    // The gateway adds its own.
    response.sendDate = false;
    if (request.headers["content-length"] === undefined) listener(request, response);
    else parseBody(request, response, listener);
  });
  // The engine decides how long a connection lives.
  server.keepAliveTimeout = 0;
  server.headersTimeout = 0;
  server.requestTimeout = 0;
  // A unix socket has no peer address, and handlers expect `request.ip` to be one.
  server.on("connection", (socket) => Object.defineProperty(socket, "remoteAddress", { value: "127.0.0.1" }));
  return server;
}

function parseBody(request: Request, response: Response, listener: Listener): void {
  let index = 0;
  const next = (error?: BodyError): void => {
    const parser = parsers[index++];
    if (error) {
      response
        .status(error.status ?? 400)
        .type("text")
        .send(causeOf(error));
    } else if (parser && request.body === undefined) parser(request, response, next);
    else listener(request, response);
  };
  next();
}

function causeOf({ status, type, body, message }: BodyError): string {
  if (status === 413) return "The request body is past the limit of 1 MB.";
  // The parser refuses a lone number or string, as Fission's does, and calls it invalid.
  const isScalar = type === "entity.parse.failed" && parseJson(body) !== undefined;
  return isScalar ? "A JSON body must be an object or an array." : message;
}
