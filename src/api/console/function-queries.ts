import { z } from "zod";
import type { DeployTarget } from "#backends/fission/deploy-target.ts";
import { type FunctionObjects, inventoryOf, isPlain, partsOf } from "#backends/fission/function-objects.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { plainSource, type Source } from "#backends/fission/plain-functions.ts";
import type { Bundle } from "#bundle/index.ts";
import type { FunctionSpec } from "#functions/deploy-request.ts";
import { redeployInputOf } from "#functions/redeploy-input.ts";
import { languageNamed } from "#languages/index.ts";
import type { ObjectKey } from "#store/store.ts";
import { isProblem } from "#support/problem.ts";
import { claimedSource, claimedView } from "./declared-view.ts";
import { type FunctionView, functionView, viewOf } from "./function-view.ts";
import { type Sources, sourceFiles } from "./sources.ts";

export const functionDetail = functionView.extend({
  file: z.string().nullable().describe("The handler's file."),
  code: z
    .string()
    .nullable()
    .describe("Its text, as it was last submitted. Null if it is binary, or past the limit of inline code."),
  files: z.array(z.object({ path: z.string(), size: z.number() })),
  env: z.record(z.string(), z.string()),
  secret_env: z.array(z.string()).describe("Names only."),
});
export type FunctionDetail = z.infer<typeof functionDetail>;

interface FunctionWithSource {
  view: FunctionView;
  source(): Promise<Source & Partial<Pick<FunctionDetail, "env" | "secret_env">>>;
}

/** What a tenant sees of its functions, whichever tool made them. */
export class FunctionQueries {
  constructor(
    private readonly site: DeployTarget,
    private readonly options: { publicUrl: string; maxInlineBytes: number },
  ) {}

  async list(namespace: string): Promise<FunctionView[]> {
    const { publicUrl } = this.options;
    const inventory = await inventoryOf(this.site.store, namespace);
    const stored = new Map(inventory.map(({ key, fn }) => [key.name, fn]));
    const views = [
      ...inventory.map((parts) => viewOf(parts, publicUrl)),
      ...(this.site.claims?.functionsIn(namespace) ?? []).map((fn) =>
        claimedView(fn, publicUrl, stored.get(fn.key.name)),
      ),
    ];
    // A claimed function stands for the Fission objects that run it.
    return [...new Map(views.map((view) => [view.name, view])).values()].sort((a, b) =>
      a.name < b.name ? -1 : 1,
    );
  }

  async show(key: ObjectKey): Promise<FunctionDetail> {
    const exhibit = await this.#withSource(key);
    // A function whose code cannot be read is still shown, so that it can be mended or removed.
    const source = await exhibit
      .source()
      .catch((error) => (isProblem(error) && error.status < 500 ? undefined : Promise.reject(error)));
    const handler = source?.bundle.files.filter(({ path }) => path === source.path) ?? [];
    return {
      ...exhibit.view,
      file: source?.path ?? null,
      code: sourceFiles(handler, "", this.options.maxInlineBytes)[0]?.text ?? null,
      files: source?.bundle.files.map(({ path, content }) => ({ path, size: content.length })) ?? [],
      env: source?.env ?? {},
      secret_env: source?.secret_env ?? [],
    };
  }

  async sources(key: ObjectKey): Promise<Sources> {
    const { view, source } = await this.#withSource(key);
    const { bundle, path } = await source();
    return {
      revision: view.revision,
      file: path,
      files: sourceFiles(bundle.files, path, this.options.maxInlineBytes),
    };
  }

  /** Fails unless there is such a function. */
  async require(key: ObjectKey): Promise<void> {
    const { store, claims } = this.site;
    if (!claims?.find(key) && !(await store.get(Functions, key))) await partsOf(store, key);
  }

  async #withSource(key: ObjectKey): Promise<FunctionWithSource> {
    const { site } = this;
    const { publicUrl } = this.options;
    const claimed = site.claims?.find(key);
    if (claimed) {
      return {
        view: claimedView(claimed, publicUrl, await site.store.get(Functions, key)),
        source: async () => ({
          ...(await claimedSource(claimed)),
          env: claimed.env,
          secret_env: claimed.secretNames,
        }),
      };
    }
    const parts = await partsOf(site.store, key);
    return { view: viewOf(parts, publicUrl), source: () => sourceOf(site, parts) };
  }
}

/** The code that was submitted last. */
export async function sourceOf(
  site: DeployTarget,
  parts: FunctionObjects,
): ReturnType<FunctionWithSource["source"]> {
  if (isPlain(parts)) return plainSource(site, parts);
  const { settings, latestCode } = await redeployInputOf(site, parts.key, parts);
  return {
    ...sourceIn(await latestCode(), settings),
    env: settings.env,
    secret_env: Object.keys(settings.secretEnv),
  };
}

export function sourceIn(bundle: Bundle, { runtime, entrypoint }: FunctionSpec): Source {
  return { bundle, path: languageNamed(runtime)?.sourceFile(entrypoint, bundle) ?? "" };
}
