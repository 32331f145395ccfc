import { z } from "zod";
import { exists } from "#functions/attempts.ts";
import { noSuchFunction } from "#functions/deploy-request.ts";
import type { RedeployInput } from "#functions/description.ts";
import type { PlainFunctions, Source } from "#functions/plain-functions.ts";
import type { FunctionService } from "#functions/service.ts";
import type { ObjectKey } from "#store/store.ts";
import { isDnsSubdomain } from "#support/names.ts";
import { ignoring, isProblem } from "#support/problem.ts";
import { failedDeploy, failedDeployOf } from "./failed-deploy.ts";
import {
  type FunctionView,
  functionView,
  type KnownFunction,
  latestRevision,
  type ViewContext,
  viewOf,
} from "./function-view.ts";
import { listFiles, outlineOf, readFile, type Sources, sourceIn, stateOfCode } from "./sources.ts";

export const functionDetail = functionView.extend({
  file: z.string().nullable().describe("The handler's file."),
  code: z
    .string()
    .nullable()
    .describe("Its text, as it was last submitted. Null if it is binary, or past the limit of inline code."),
  files: z.array(z.object({ path: z.string(), size: z.number() })),
  env: z.record(z.string(), z.string()),
  secret_env: z.array(z.string()).describe("Names only."),
  failed_deploy: failedDeploy
    .nullable()
    .describe("It is kept until other code is deployed, or it is discarded. `buildError` has the cause."),
});

export type FunctionDetail = z.infer<typeof functionDetail>;

export interface FunctionQueriesOptions extends ViewContext {
  functions: FunctionService;
  plain: PlainFunctions;
  maxInlineBytes: number;
}

/** What a tenant sees of its functions, whichever door made them. */
export class FunctionQueries {
  constructor(private readonly options: FunctionQueriesOptions) {}

  async list(namespace: string): Promise<FunctionView[]> {
    const { functions, declarations } = this.options;
    const known = new Map<string, KnownFunction>(
      (await functions.list(namespace)).map((fn) => [fn.key.name, fn]),
    );
    for (const declared of declarations.inNamespace(namespace))
      known.set(declared.key.name, {
        key: declared.key,
        versions: [],
        ...known.get(declared.key.name),
        declared,
      });
    return [...known.values()].map((fn) => this.viewOf(fn)).sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async find(key: ObjectKey): Promise<KnownFunction | undefined> {
    // The name goes into label selectors too, where a comma would start another term.
    if (!isDnsSubdomain(key.name)) return undefined;
    const stored = await this.options.functions.show(key);
    const declared = this.options.declarations.find(key);
    if (exists(stored)) return { ...stored, declared };
    return declared && { key, versions: [], declared };
  }

  /** Fails unless there is such a function. */
  async require(key: ObjectKey): Promise<KnownFunction> {
    const fn = await this.find(key);
    if (!fn) throw noSuchFunction(key);
    return fn;
  }

  viewOf(fn: KnownFunction): FunctionView {
    return viewOf(fn, this.options);
  }

  async show(key: ObjectKey): Promise<FunctionDetail> {
    const fn = await this.require(key);
    // A function whose code cannot be read is still shown, so that it can be mended or removed.
    const unlessUnreadable = (error: unknown): Promise<undefined> =>
      isProblem(error) && error.status < 500 ? Promise.resolve(undefined) : Promise.reject(error);
    const input = await this.#inputOf(fn)?.catch(unlessUnreadable);
    const source = await this.sourceOf(fn, input).catch(unlessUnreadable);
    return {
      ...this.viewOf(fn),
      ...(await outlineOf(source, this.options.maxInlineBytes)),
      env: input?.settings.env ?? {},
      secret_env: Object.keys(input?.settings.secretEnv ?? {}),
      failed_deploy: await failedDeployOf(fn, input),
    };
  }

  async sources(key: ObjectKey, { hasTexts }: { hasTexts: boolean }): Promise<Sources> {
    const { maxInlineBytes } = this.options;
    const fn = await this.require(key);
    const input = await this.#inputOf(fn);
    const source = await this.sourceOf(fn, input);
    return {
      revision: latestRevision(fn),
      state: stateOfCode(fn),
      file: source.path,
      entrypoint: (await input?.latestSettings())?.entrypoint ?? null,
      max_edit_bytes: maxInlineBytes,
      files: await listFiles(source, hasTexts ? maxInlineBytes : undefined),
    };
  }

  async file(key: ObjectKey, { path, sha256 }: { path: string; sha256?: string }): Promise<Uint8Array> {
    return readFile((await this.sourceOf(await this.require(key))).bundle, path, sha256);
  }

  /** The code that was submitted last. */
  async sourceOf(fn: KnownFunction, known?: RedeployInput): Promise<Source> {
    const input = known ?? (await this.#inputOf(fn));
    if (!input) return this.options.plain.source(fn.key);
    const bundle = await input.latestCode();
    // The entrypoint may have been changed to one that the failed code lacks, which must not hide its files.
    return (
      (await sourceIn(bundle, await input.latestSettings()).catch(ignoring("invalid"))) ?? {
        bundle,
        path: "",
      }
    );
  }

  #inputOf(fn: KnownFunction): Promise<RedeployInput> | undefined {
    if (fn.declared?.isJob) return fn.declared.input();
    return fn.live?.isPlain ? undefined : this.options.functions.inputOf(fn);
  }
}
