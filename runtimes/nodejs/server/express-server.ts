import { createServer, type Server } from "node:http";
import { json, raw, text, urlencoded } from "body-parser";
import type { Request, Response } from "express";
import { type App, offerHost } from "#runtimes/nodejs/host.ts";
import { parseJson } from "#support/json.ts";
import { expressContext } from "./express-fields.ts";
import { messageClasses, usePrototypesFor } from "./express-messages.ts";

type Listener = (request: Request, response: Response) => void;
type BodyError = Error & { status?: number; type?: string; body?: string };

const limit = "1mb";
const parsers = [
  urlencoded({ extended: false, limit }),
  json({ limit }),
  raw({ limit }),
  text({ type: "text/*", limit }),
];

/** Serves Express's own requests and responses without its router, until an adapter takes them over. */
export function createExpressServer(plainListener: Listener): Server {
  let app: App = {
    listener(incoming, outgoing) {
      const { request, response } = expressContext(incoming, outgoing);
      if (request.headers["content-length"] === undefined) plainListener(request, response);
      else parseBody(request, response, plainListener);
    },
  };
  usePrototypesFor({ usesExpress: true });
  offerHost({
    parsers: { json, raw, text, urlencoded },
    serve(adapted) {
      app = adapted;
      if (app.upgrade) server.on("upgrade", app.upgrade);
      usePrototypesFor(app);
    },
  });

  const server = createServer({ ...messageClasses, maxHeaderSize: 65_536 }, (request, response) => {
    // The gateway adds its own.
    response.sendDate = false;
    app.listener(request, response);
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
