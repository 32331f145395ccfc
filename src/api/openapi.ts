import {
  OpenAPIHono,
  type RouteConfig,
  type RouteConfigToTypedResponse,
  type RouteHandler,
} from "@hono/zod-openapi";
import type { Handler, MiddlewareHandler, Schema, ToSchema } from "hono";
import type { BlankSchema } from "hono/types";
import { z } from "zod";
import { validated } from "#support/validation.ts";
import { allow, type Permission } from "./permissions.ts";
import type { ApiEnv } from "./services.ts";

const error = z.string().describe("What went wrong, and how to mend it.");
const detail = z.object({
  code: z.string().describe("Stable."),
  params: z.record(z.string(), z.unknown()).describe("Each is text, or another detail."),
});
const details = z.array(detail).describe("The messages that `error` is made of.");
const failure = json(
  z.object({ error, code: z.string().describe("Stable."), details }).meta({ id: "Error" }),
  "Failure.",
);

export const zipFile = z.string().meta({ contentMediaType: "application/zip" });
export const anyBytes = { content: { "*/*": { schema: z.string().meta({ contentMediaType: "*/*" }) } } };

export function json<S extends z.ZodType>(schema: S, description = "Success.") {
  return { description, content: { "application/json": { schema } } };
}

export function jsonBody<S extends z.ZodType>(schema: S) {
  return { body: { required: true, content: json(schema).content } };
}

/** The library's route, with its method and path in one string. */
export function route<
  Method extends Uppercase<RouteConfig["method"]>,
  Path extends string,
  Responses extends RouteConfig["responses"],
  Request extends RouteConfig["request"] = undefined,
>(endpoint: `${Method} ${Path}`, responses: Responses, request?: Request) {
  const [method, path] = endpoint.split(" ") as [Method, Path];
  return { method: method.toLowerCase() as Lowercase<Method>, path, responses, request: request as Request };
}

type SchemaOf<R extends RouteConfig> =
  RouteHandler<R, ApiEnv> extends Handler<ApiEnv, infer Path, infer Input>
    ? ToSchema<R["method"], Path, Input, RouteConfigToTypedResponse<R>>
    : never;

/** The routes of the console API or of /v1, from which the library makes the document and the clients' types. */
export class Router<S extends Schema = BlankSchema> extends OpenAPIHono<ApiEnv, S> {
  constructor(private readonly guards: MiddlewareHandler<ApiEnv>[] = []) {
    super();
  }

  /**
   * The library's validators would buffer a body of any size, and refuse other content types and repeated query
   * parameters. So `validated` checks the query, and the handler reads the body.
   */
  add<R extends RouteConfig>(
    config: R,
    permission: Permission,
    summary: string,
    handler: RouteHandler<R, ApiEnv>,
  ) {
    const { method, path, request, responses } = config;
    const checkQuery: MiddlewareHandler = (c, next) => {
      const query = request?.query as z.ZodType<object> | undefined;
      if (query) c.req.addValidatedData("query", validated(query, c.req.query(), "bad_request"));
      return next();
    };
    const security = [{ token: permission.scope === "any" ? [] : [permission.scope] }];
    this.openAPIRegistry.registerPath({
      ...config,
      summary,
      security,
      responses: { ...responses, default: failure },
    });
    const middleware = [...this.guards, allow(permission), checkQuery];
    this.openapi({ method, path, responses, middleware, hide: true }, handler as never);
    return this as unknown as Router<S & SchemaOf<R>>;
  }

  /** Serves `/openapi.json`, which needs no token. */
  serveDocument(url: string, info: { title: string; version: string }): this {
    const scheme = {
      type: "http",
      scheme: "bearer",
      description: "A tenant's token, or an API key with the scope that the route names.",
    } as const;
    this.openAPIRegistry.registerComponent("securitySchemes", "token", scheme);
    const head = { openapi: "3.1.0", info, servers: [{ url }], security: [{ token: [] }] };
    let document: object | undefined;
    this.get("/openapi.json", (c) => {
      document ??= withPathParameters(this.getOpenAPI31Document(head));
      return c.json(document);
    });
    return this;
  }
}

/** A route cannot declare these itself, since its whole path is known only once it is mounted. */
function withPathParameters(document: ReturnType<Router["getOpenAPI31Document"]>): object {
  const inPath = { in: "path", required: true, schema: { type: "string" } };
  for (const [path, item] of Object.entries(document.paths ?? {}))
    for (const operation of Object.values(item))
      for (const [, name] of path.matchAll(/\{(\w+)\}/g))
        operation.parameters = [...(operation.parameters ?? []), { name, ...inPath }];
  return document;
}
