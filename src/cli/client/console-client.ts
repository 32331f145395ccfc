import type { FunctionView } from "#api/console/function-view.ts";
import type { SettingsRequest } from "#api/console/requests.ts";
import type { TestInvokeResult } from "#api/console/test-invoke.ts";
import { type Bundle, checkZippedSize, writeZip } from "#bundle/index.ts";
import type { ApiClient, ApiRequest } from "#store/kubernetes/client.ts";
import { unlessMissing } from "#store/kubernetes/store.ts";
import { parseJson } from "#support/json.ts";
import { isProblemCode, Problem } from "#support/problem.ts";
import { findLogin, platformOf } from "./session.ts";

export interface ClientOptions {
  dataDir?: string;
  json?: boolean;
}

export interface LogPage {
  items: { time: string; stream: "stdout" | "stderr"; line: string }[];
  newest: string | null;
}

const TIMEOUT_MS = 20 * 60_000;

/** The console API. Reads ride out a brief fault; a change or a call is sent once. */
export class ConsoleClient {
  private constructor(private readonly client: ApiClient) {}

  static async connect({ dataDir }: ClientOptions): Promise<ConsoleClient> {
    return new ConsoleClient(platformOf(await findLogin(dataDir)).client);
  }

  list(): Promise<FunctionView[]> {
    return this.client.json({ path: pathOf() });
  }

  find(name: string): Promise<FunctionView | undefined> {
    return unlessMissing(this.client.json({ path: pathOf(name), query: { code: "false" } }));
  }

  logs(name: string, { limit, after }: { limit: number; after?: string | null }): Promise<LogPage> {
    return this.client.json({
      path: pathOf(name, "logs"),
      query: { limit: String(limit), after: after ?? undefined },
    });
  }

  async create(
    fields: SettingsRequest & { name: string; language: string },
    code: Bundle,
  ): Promise<FunctionView> {
    return this.#change({ method: "POST", path: pathOf(), body: await formWith(code, fields) });
  }

  async replaceCode(name: string, code: Bundle, settings?: SettingsRequest): Promise<FunctionView> {
    return this.#change({
      method: "PUT",
      path: pathOf(name, "code"),
      body: await formWith(code, { settings }),
    });
  }

  rollBack(name: string): Promise<FunctionView> {
    return this.#change({ method: "POST", path: pathOf(name, "rollback") });
  }

  remove(name: string): Promise<object> {
    return this.#change({ method: "DELETE", path: pathOf(name) });
  }

  variablesOf(name: string): Promise<{ env: Record<string, string> }> {
    return this.client.json({ path: pathOf(name) });
  }

  /** A function that could not answer is a result too, with an `error`. */
  invoke(name: string, request: Pick<ApiRequest, "query" | "body">): Promise<TestInvokeResult> {
    return this.#change(
      { ...request, method: "POST", path: pathOf(name, "invoke") },
      (answer) => "latency_ms" in answer,
    );
  }

  async #change<T>(request: ApiRequest, isResult = (_: object): boolean => false): Promise<T> {
    const response = await this.client.fetch({ ...request, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const answer = Object(parseJson(await response.text()));
    if (response.ok || isResult(answer)) return answer;
    throw isProblemCode(answer.code)
      ? new Problem(answer.code, answer.error)
      : new Problem("unavailable", `The server answered ${response.status}.`);
  }
}

function pathOf(name?: string, action?: string): string {
  if (name !== undefined && /^\.*$/.test(name))
    throw new Problem("bad_request", `"${name}" is not a function's name.`);
  return ["/console/api/functions", name && encodeURIComponent(name), action].filter(Boolean).join("/");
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
