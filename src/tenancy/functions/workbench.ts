import { z } from "zod";
import type { Bundle } from "#bundle/index.ts";
import { cancelAttempt } from "#fission/deploy/attempts.ts";
import { blueprintOf } from "#fission/deploy/blueprint.ts";
import type { Deployer, Errand } from "#fission/deploy/deployer.ts";
import { nameTaken } from "#fission/deploy/rollout.ts";
import { functionSettings } from "#fission/deploy/settings.ts";
import {
  DEPLOY_TIMEOUT_MS,
  simpleFunctionDefaults as defaults,
  type FunctionSettings,
} from "#fission/deploy/simple-functions.ts";
import { isDeploying } from "#fission/deploy/version.ts";
import { type Language, languageNamed, languageOfImage } from "#fission/languages/index.ts";
import { Environments, Functions } from "#fission/objects/kinds.ts";
import type { ObjectKey, ObjectStore } from "#objects/store.ts";
import { withDeadline } from "#support/async.ts";
import type { Log } from "#support/log.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { admitSettings, type TenantPolicy } from "#tenancy/policy.ts";
import { exportPlain, exportSimple } from "./export.ts";
import { findParts, inventoryOf, isPlain, type Parts, partsOf } from "./inventory.ts";
import { clonePlain, editPlain, plainSource, removePlain, removeTriggersOf, type Source } from "./plain.ts";
import { amended, type CodeRequest, type CreateRequest, codeFor, type SettingsRequest } from "./requests.ts";
import { requireRevision, type Sources, sourceFiles } from "./sources.ts";
import { type FunctionView, functionView, latestRevision, viewOf } from "./view.ts";

export type { SourceFile, Sources } from "./sources.ts";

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

export interface WorkbenchOptions {
  deployer: Deployer;
  storeOf(namespace: string): ObjectStore;
  policy: TenantPolicy;
  publicUrl: string;
  /** Aborts at shutdown. A caller's leaving cancels nothing. */
  signal: AbortSignal;
  log: Log;
}

/** What a tenant does to its functions from the console or the CLI, whichever tool made them. */
export class Workbench {
  readonly #deployer: Deployer;
  readonly #store: ObjectStore;

  constructor(private readonly options: WorkbenchOptions) {
    this.#deployer = options.deployer;
    this.#store = options.deployer.site.store;
  }

  async list(namespace: string): Promise<FunctionView[]> {
    return (await inventoryOf(this.#store, namespace)).map((parts) => viewOf(parts, this.options.publicUrl));
  }

  async show(key: ObjectKey): Promise<FunctionDetail> {
    const parts = await partsOf(this.#store, key);
    // A function whose code cannot be read is still shown, so that it can be mended or removed.
    const source = await this.#sourceOf(parts).catch((error) =>
      isProblem(error) && error.status < 500 ? undefined : Promise.reject(error),
    );
    const handler = source?.bundle.files.filter(({ path }) => path === source.path) ?? [];
    return {
      ...viewOf(parts, this.options.publicUrl),
      file: source?.path ?? null,
      code: sourceFiles(handler, "", this.options.policy.maxInlineBytes)[0]?.text ?? null,
      files: source?.bundle.files.map(({ path, content }) => ({ path, size: content.length })) ?? [],
      env: source?.settings?.env ?? {},
      secret_env: Object.keys(source?.settings?.secretEnv ?? {}),
    };
  }

  async sources(key: ObjectKey): Promise<Sources> {
    const parts = await partsOf(this.#store, key);
    const { bundle, path } = await this.#sourceOf(parts);
    const files = sourceFiles(bundle.files, path, this.options.policy.maxInlineBytes);
    return { revision: latestRevision(parts), file: path, files };
  }

  /** Fails unless there is such a function. */
  async require(key: ObjectKey): Promise<void> {
    if (!(await this.#store.get(Functions, key))) await partsOf(this.#store, key);
  }

  async create(namespace: string, request: CreateRequest): Promise<FunctionView> {
    const key = { namespace, name: request.name };
    const language = await this.#languageFor(namespace, request);
    const base = { runtime: language.name, environment: request.environment || undefined };
    const settings = this.#admitted(amended(base, { route: `/${key.name}`, ...request }));
    const code = await codeFor(request, async () => ({ path: language.sourceFile(settings.entrypoint) }));
    return this.#create(key, settings, code);
  }

  async replaceCode(key: ObjectKey, request: CodeRequest): Promise<FunctionView> {
    const parts = await partsOf(this.#store, key);
    if (isPlain(parts)) {
      await editPlain(
        this.#deployer.site,
        parts,
        request,
        withDeadline(this.options.signal, DEPLOY_TIMEOUT_MS),
      );
      return this.#view(key);
    }
    // Once so that a stale edit cancels nobody's build, and again under the lock.
    if (request.edit) requireRevision(parts, request.edit);
    await cancelAttempt(this.#store, key);
    return this.#run(key, (errand) =>
      this.#deployer.amend(errand, async ({ settings, latestCode }) => {
        if (request.edit) requireRevision(await partsOf(this.#store, key), request.edit);
        return { settings, code: await codeFor(request, async () => sourceIn(await latestCode(), settings)) };
      }),
    );
  }

  async changeSettings(key: ObjectKey, request: SettingsRequest): Promise<FunctionView> {
    await this.#requireSimpleAndIdle(key, "its settings are those of its Fission objects");
    return this.#run(key, (errand) =>
      this.#deployer.amend(errand, async ({ settings, code }) => ({
        settings: this.#admitted(amended(settings, request)),
        code: await code(),
      })),
    );
  }

  async rollBack(key: ObjectKey): Promise<FunctionView> {
    await this.#requireSimpleAndIdle(key, "it has no previous version");
    return this.#run(key, (errand) => this.#deployer.rollBack(errand));
  }

  async clone(key: ObjectKey, name: string): Promise<FunctionView> {
    const parts = await partsOf(this.#store, key);
    if (isPlain(parts)) {
      await clonePlain(this.options.storeOf(key.namespace), parts, name);
      return this.#view({ ...key, name });
    }
    const { settings, code } = await blueprintOf(this.#deployer.site, key, parts);
    // A copy that ran on the schedule too would do everything twice.
    const copy = {
      ...settings,
      managedBy: undefined,
      schedule: undefined,
      route: settings.route && { ...settings.route, url: `/${name}` },
    };
    return this.#create({ ...key, name }, this.#admitted(copy), await code());
  }

  async export(key: ObjectKey): Promise<Uint8Array> {
    const parts = await partsOf(this.#store, key);
    if (isPlain(parts)) return exportPlain(parts, (await plainSource(this.#deployer.site, parts)).bundle);
    if (!parts.fn) throw new Problem("conflict", `The function ${key.name} has not been deployed yet.`);
    const { settings, code } = await blueprintOf(this.#deployer.site, key, parts);
    return exportSimple(key, settings, await code());
  }

  async remove(key: ObjectKey): Promise<void> {
    const parts = await partsOf(this.#store, key);
    await removeTriggersOf(this.#store, key);
    await (isPlain(parts) ? removePlain(this.#deployer.site, parts) : this.#deployer.remove(key));
  }

  async #create(key: ObjectKey, settings: FunctionSettings, code: Bundle): Promise<FunctionView> {
    // The deploy checks too, but only after waiting for any build of that name.
    if (await findParts(this.#store, key)) throw nameTaken(key);
    return this.#run(key, (errand) => this.#deployer.deploy({ ...errand, mode: "create", settings, code }));
  }

  /** Answers when the deploy ends or its build begins. After that, the function's status tells the rest. */
  async #run(key: ObjectKey, deploy: (errand: Errand) => Promise<unknown>): Promise<FunctionView> {
    const { signal, log } = this.options;
    const building = Promise.withResolvers<void>();
    const report: Errand["report"] = (event) =>
      "stage" in event && event.stage === "building" && building.resolve();
    const deploying = deploy({ key, signal, timeoutMs: DEPLOY_TIMEOUT_MS, detaches: true, report });
    await Promise.race([deploying, building.promise]);
    deploying.catch(
      (err) => isProblem(err) || signal.aborted || log.error({ err, ...key }, "A deploy failed unexpectedly"),
    );
    return this.#view(key);
  }

  async #view(key: ObjectKey): Promise<FunctionView> {
    return viewOf(await partsOf(this.#store, key), this.options.publicUrl);
  }

  #admitted(unchecked: Partial<FunctionSettings>): FunctionSettings {
    const { minScale = defaults.minScale, maxScale = defaults.maxScale } = unchecked;
    if (minScale > maxScale) throw new Problem("bad_request", "min_scale: must be at most max_scale");
    const settings = validated(functionSettings, unchecked, "bad_request");
    admitSettings(settings, this.options.policy);
    return settings;
  }

  async #sourceOf(parts: Parts): Promise<Source & { settings?: FunctionSettings }> {
    if (isPlain(parts)) return plainSource(this.#deployer.site, parts);
    const { settings, latestCode } = await blueprintOf(this.#deployer.site, parts.key, parts);
    return { ...sourceIn(await latestCode(), settings), settings };
  }

  /** A change of anything but code must not cost a build that is under way. */
  async #requireSimpleAndIdle(key: ObjectKey, consequence: string): Promise<void> {
    const parts = await partsOf(this.#store, key);
    if (isPlain(parts))
      throw new Problem(
        "conflict",
        `The function ${key.name} is a plain Fission function, so ${consequence}.`,
      );
    if (parts.attempt && isDeploying(parts.attempt))
      throw new Problem("conflict", `The function ${key.name} is being built. Try again once that ends.`);
  }

  async #languageFor(namespace: string, { language, environment: name }: CreateRequest): Promise<Language> {
    const environment = name
      ? await this.options.storeOf(namespace).get(Environments, { namespace, name })
      : undefined;
    if (name && !environment) throw new Problem("bad_request", `environment: ${name} does not exist`);
    const found = language ? languageNamed(language) : languageOfImage(environment?.spec.runtime.image ?? "");
    if (!found) throw new Problem("bad_request", `environment: the language of ${name} is not known`);
    return found;
  }
}

function sourceIn(bundle: Bundle, { runtime, entrypoint }: FunctionSettings): Source {
  return { bundle, path: languageNamed(runtime)?.sourceFile(entrypoint, bundle) ?? "" };
}
