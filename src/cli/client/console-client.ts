import { hc } from "hono/client";
import type { z } from "zod";
import type { FunctionDetail } from "#api/console/function-queries.ts";
import type { KeyRequest } from "#api/console/key-operations.ts";
import type { SettingsRequest } from "#api/console/requests.ts";
import type { ConsoleApi } from "#api/console/routes.ts";
import type { TestInvokeResult } from "#api/console/test-invoke.ts";
import type { invocationQuery, logQuery } from "#api/history-queries.ts";
import { type Bundle, checkZippedSize, writeZip } from "#bundle/index.ts";
import type { ApiClient, ApiRequest } from "#store/kubernetes/client.ts";
import { canonicalHost, validateHost } from "#support/host-name.ts";
import { parseJson } from "#support/json.ts";
import { ignoring, Problem, problemInAnswer } from "#support/problem.ts";
import { findLogin, platformOf } from "./session.ts";

export interface ClientOptions {
  dataDir?: string;
  json?: boolean;
}

const TIMEOUT_MS = 20 * 60_000;

export type ConsoleClient = Awaited<ReturnType<typeof connect>>;

export async function connect({ dataDir }: ClientOptions) {
  const { client } = platformOf(await findLogin(dataDir));
  const { functions, domains, keys, audit, async } = hc<ConsoleApi>("/console/api", {
    fetch: send.bind(null, client) as typeof fetch,
  });
  const fn = functions[":name"];
  return {
    list: () => read(functions.$get()),
    find: (name: string) =>
      read(fn.$get({ ...named(name), query: { code: "false" } })).catch(ignoring("not_found")),
    variablesOf: (name: string) => read(fn.$get({ ...named(name), query: {} })) as Promise<FunctionDetail>,
    logs: (name: string, query: z.input<typeof logQuery>) => read(fn.logs.$get({ ...named(name), query })),
    invocations: (name: string, query: z.input<typeof invocationQuery>) =>
      read(fn.invocations.$get({ ...named(name), query })),
    create: async (fields: SettingsRequest & { name: string; language: string }, code: Bundle) =>
      read(functions.$post({}, { init: { body: await formWith(code, fields) } })),
    replaceCode: async (
      name: string,
      code: Bundle,
      fields: { settings?: SettingsRequest; no_traffic?: true },
    ) => read(fn.code.$put(named(name), { init: { body: await formWith(code, fields) } })),
    versions: (name: string) => read(fn.versions.$get(named(name))),
    diff: (name: string, query: { from: number; to: number }) =>
      read(fn.diff.$get({ ...named(name), query })),
    splitTraffic: (name: string, weights: Record<string, number>) =>
      read(fn.traffic.$put({ ...named(name), json: { weights } })),
    rollBack: (name: string, version?: number) =>
      read(fn.rollback.$post({ ...named(name), json: { version } })),
    discard: (name: string) => read(fn["failed-deploy"].$delete({ ...named(name), query: {} })),
    dependents: (name: string) => read(fn.dependents.$get(named(name))),
    remove: (name: string) => read(fn.$delete(named(name))),
    invoke: (name: string, { query = {}, body }: Pick<ApiRequest, "query" | "body">) =>
      read<unknown>(
        fn.invoke.$post({ ...named(name), query }, { init: { body } }),
      ) as Promise<TestInvokeResult>,
    invokeLater: (name: string, { query = {}, body }: Pick<ApiRequest, "query" | "body">) =>
      read<unknown>(
        fn.invoke.$post({ ...named(name), query: { ...query, async: "true" } }, { init: { body } }),
      ) as Promise<{ id?: string }>,
    asyncCall: (id: string) => read(async[":id"].$get({ param: { id: named(id).param.name } })),
    keys: () => read(keys.$get()),
    createKey: (json: KeyRequest) => read(keys.$post({ json })),
    revokeKey: (id: string) => read(keys[":id"].$delete({ param: { id } })),
    audit: (query: { limit: number; target?: string }) => read(audit.$get({ query })),
    domains: () => read(domains.$get()),
    findDomain: (host: string) => read(domains[":host"].$get(hosted(host))).catch(ignoring("not_found")),
    addDomain: (host: string, name: string) => read(domains.$post({ json: { host, function: name } })),
    moveDomain: (host: string, name: string) =>
      read(domains[":host"].$patch({ ...hosted(host), json: { function: name } })),
    removeDomain: (host: string) => read(domains[":host"].$delete(hosted(host))),
  };
}

/** Reads ride out a brief fault; a change or a call is sent again only after a 401, with a renewed token. */
async function send(
  client: ApiClient,
  url: string,
  { method, body }: Partial<ApiRequest>,
): Promise<Response> {
  const [path = "", search] = url.split("?");
  const request = { method, path, query: Object.fromEntries(new URLSearchParams(search)), body };
  if (method === "GET") return Response.json(await client.json(request));
  const sendOnce = (): Promise<Response> =>
    client.fetch({ ...request, signal: AbortSignal.timeout(TIMEOUT_MS) });
  let response = await sendOnce();
  if (response.status === 401) {
    await client.connection.credentials({});
    response = await sendOnce();
  }
  const answer = Object(parseJson(await response.text()));
  // A function that could not answer is a result too, with an `error`.
  if (response.ok || "latency_ms" in answer) return Response.json(answer);
  throw problemInAnswer(response.status, answer);
}

async function read<T>(response: Promise<{ json(): Promise<T> }>): Promise<T> {
  return (await response).json();
}

function named(name: string): { param: { name: string } } {
  if (/^\.*$/.test(name)) throw new Problem("bad_request", `"${name}" is not a function's name.`);
  return { param: { name: encodeURIComponent(name) } };
}

function hosted(host: string): { param: { host: string } } {
  const flaw = validateHost(host);
  if (flaw) throw new Problem("bad_request", `"${host}" ${flaw}.`);
  return { param: { host: canonicalHost(host) } };
}

async function formWith(code: Bundle, fields: object): Promise<FormData> {
  // The server takes one wrapping folder off a zip. This is that folder, so that it takes none of the user's.
  const zip = await writeZip(code.files.map((file) => ({ ...file, path: `code/${file.path}` })));
  checkZippedSize(zip.length);
  const form = new FormData();
  form.set("archive", new Blob([zip]), "code.zip");
  for (const [field, value] of Object.entries(fields)) {
    if (value !== undefined && value !== null)
      form.set(field, typeof value === "string" ? value : JSON.stringify(value));
  }
  return form;
}
