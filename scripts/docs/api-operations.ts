// The operations of the console API and of /v1, read from the OpenAPI documents that they serve.
import type { Hono } from "hono";
import { consoleRoutes } from "#api/console/routes.ts";
import type { ApiEnv, Services } from "#api/services.ts";
import { resourceMappings } from "#api/v1/resource-mappings.ts";
import { v1Routes } from "#api/v1/routes.ts";
import { code, table } from "./markdown.ts";

interface Operation {
  summary: string;
  security: [{ token: string[] }];
  parameters?: { name: string; in: string }[];
}

type Row = [operation: string, scope: string, description: string];

/** Only the routes' handlers use the services, and none of those is called. */
const services = {} as Services;

export async function consoleOperations(): Promise<Record<string, string>> {
  return { operations: table(["Operation", "Scope", "Description"], await rowsOf(consoleRoutes(services))) };
}

/** An operation that several kinds of object have is listed once. */
export async function v1Operations(): Promise<Record<string, string>> {
  const allKinds = Object.keys(resourceMappings);
  const merged = new Map<string, { row: Row; kinds: string[] }>();
  for (const [fullName, scope, description] of await rowsOf(v1Routes(services))) {
    const name = fullName.replace("/namespaces/{namespace}", "");
    const kinds = allKinds.filter((kind) => name.includes(` /${kind}`));
    const row: Row = [name.replace(` /${kinds[0]}`, " /{kind}"), scope, description];
    merged.set(row.join(), { row, kinds: [...(merged.get(row.join())?.kinds ?? []), ...kinds] });
  }
  const rows = [...merged.values()].map(({ row: [name, ...rest], kinds }) => [
    name,
    kinds.length === allKinds.length ? "all" : kinds.join(", "),
    ...rest,
  ]);
  return { operations: table(["Operation", "Kinds", "Scope", "Description"], rows) };
}

async function rowsOf(router: Pick<Hono<ApiEnv>, "request">): Promise<Row[]> {
  const document = await (await router.request("/openapi.json")).json();
  const { paths } = document as { paths: Record<string, Record<string, Operation>> };
  return Object.entries(paths)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { summary, security, parameters = [] }]): Row => {
        const query = parameters.filter((it) => it.in === "query").map(({ name }) => code(name));
        return [
          code(`${method.toUpperCase()} ${path}`),
          security[0].token.map(code).join(", ") || "any",
          query.length > 0 ? `${summary} Query: ${query.join(", ")}.` : summary,
        ];
      }),
    );
}
