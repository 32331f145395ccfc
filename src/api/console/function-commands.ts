import type { DeployTarget } from "#backends/fission/deploy-target.ts";
import { type FunctionObjects, findParts, isPlain, partsOf } from "#backends/fission/function-objects.ts";
import { Environments } from "#backends/fission/objects/kinds.ts";
import { clonePlain, editPlain, plainSource } from "#backends/fission/plain-functions.ts";
import { isDeploying } from "#backends/fission/version.ts";
import type { Bundle } from "#bundle/index.ts";
import type { CodeReview } from "#code-review/code-review.ts";
import { cancelAttempt } from "#functions/attempts.ts";
import {
  DEPLOY_TIMEOUT_MS,
  simpleFunctionDefaults as defaults,
  type FunctionSpec,
} from "#functions/deploy-request.ts";
import { exportPlain, exportSimple } from "#functions/export.ts";
import { loadReportOf } from "#functions/load-report.ts";
import { redeployInputOf } from "#functions/redeploy-input.ts";
import { nameTaken } from "#functions/rollout.ts";
import type { DeployContext, FunctionService } from "#functions/service.ts";
import { functionSpec } from "#functions/spec.ts";
import { isApp, validateHandlerStyle } from "#languages/handler-styles.ts";
import { type Language, languageNamed, languageOfImage } from "#languages/index.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { withDeadline } from "#support/async.ts";
import type { Log } from "#support/log.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { admitSettings, type TenantPolicy } from "#tenants/policy.ts";
import { sourceIn, sourceOf } from "./function-queries.ts";
import { type FunctionView, viewOf } from "./function-view.ts";
import { defaultRoutes, routesOfCopy, withAppRoute } from "./own-route.ts";
import { amended, type CodeRequest, type CreateRequest, codeFor, type SettingsRequest } from "./requests.ts";
import { requireRevision } from "./sources.ts";

const NO_SETTINGS = "its settings are those of its Fission objects";

export interface FunctionCommandsOptions {
  deployer: FunctionService;
  storeOf(namespace: string): ObjectStore;
  policy: TenantPolicy;
  review: CodeReview;
  publicUrl: string;
  /** Aborts at shutdown. A caller's leaving cancels nothing. */
  signal: AbortSignal;
  log: Log;
}

/** What a tenant does to its functions from the console or the CLI, whichever tool made them. */
export class FunctionCommands {
  readonly #deployer: FunctionService;
  readonly #site: DeployTarget;
  readonly #store: ObjectStore;

  constructor(private readonly options: FunctionCommandsOptions) {
    this.#deployer = options.deployer;
    this.#site = options.deployer.site;
    this.#store = this.#site.store;
  }

  async create(namespace: string, request: CreateRequest): Promise<FunctionView> {
    const key = { namespace, name: request.name };
    const language = await this.#languageFor(namespace, request);
    const base = {
      runtime: language.name,
      environment: request.environment || undefined,
      ...defaultRoutes(key.name),
    };
    const settings = this.#admitted(amended(base, request));
    const code = await codeFor(request, this.#site, async () => ({
      path: language.sourceFile(settings.entrypoint),
    }));
    const warnings = await this.options.review.check(key, code);
    return warned(await this.#create(key, settings, code), warnings);
  }

  async replaceCode(key: ObjectKey, request: CodeRequest): Promise<FunctionView> {
    const warnings = await this.#review(key, request);
    return warned(await this.#replaceCode(key, request), warnings);
  }

  /** An edit is applied twice: here, so that no lock is held during the review, and again under the lock. */
  async #review(key: ObjectKey, request: CodeRequest): Promise<string[]> {
    const { review } = this.options;
    if (!review.covers(key)) return [];
    const parts = await this.#ownParts(key);
    return review.check(key, await codeFor(request, this.#site, () => sourceOf(this.#site, parts)));
  }

  async #replaceCode(key: ObjectKey, request: CodeRequest): Promise<FunctionView> {
    const parts = await this.#ownParts(key);
    if (isPlain(parts)) {
      if (request.settings) await this.#requireSimpleAndIdle(key, NO_SETTINGS);
      await editPlain(this.#site, parts, request, withDeadline(this.options.signal, DEPLOY_TIMEOUT_MS));
      return this.#view(key);
    }
    // Once so that a stale edit cancels nobody's build, and again under the lock.
    if (request.edit) requireRevision(parts, request.edit);
    await cancelAttempt(this.#store, key);
    return this.#run(key, (context) =>
      this.#deployer.amend(context, async ({ settings: present, latestCode }) => {
        const now = await partsOf(this.#store, key);
        if (request.edit) requireRevision(now, request.edit);
        const mayBecomeApp = now.pkg && !isApp(loadReportOf(now.pkg).style);
        const base = mayBecomeApp ? withAppRoute(key.name, present) : present;
        const settings = request.settings ? this.#admitted(amended(base, request.settings)) : base;
        return {
          settings,
          renewsAdapter: true,
          code: await codeFor(request, this.#site, async () => sourceIn(await latestCode(), settings)),
        };
      }),
    );
  }

  async changeSettings(key: ObjectKey, request: SettingsRequest): Promise<FunctionView> {
    await this.#requireSimpleAndIdle(key, NO_SETTINGS);
    return this.#run(key, (context) =>
      this.#deployer.amend(context, async ({ settings, code }) => ({
        settings: this.#admitted(amended(settings, request)),
        code: await code(),
      })),
    );
  }

  async rollBack(key: ObjectKey): Promise<FunctionView> {
    await this.#requireSimpleAndIdle(key, "it has no previous version");
    return this.#run(key, (context) => this.#deployer.rollBack(context));
  }

  async clone(key: ObjectKey, name: string): Promise<FunctionView> {
    const parts = await this.#ownParts(key);
    if (isPlain(parts)) {
      await clonePlain(this.options.storeOf(key.namespace), parts, name);
      return this.#view({ ...key, name });
    }
    const { settings, code } = await redeployInputOf(this.#site, key, parts);
    // A copy that ran on the schedule too would do everything twice.
    const copy = {
      ...settings,
      managedBy: undefined,
      schedule: undefined,
      ...routesOfCopy(settings, name),
    };
    return this.#create({ ...key, name }, this.#admitted(copy), await code());
  }

  async export(key: ObjectKey): Promise<Uint8Array> {
    const parts = await this.#ownParts(key);
    if (isPlain(parts)) return exportPlain(parts, (await plainSource(this.#site, parts)).bundle);
    if (!parts.fn) throw new Problem("conflict", `The function ${key.name} has not been deployed yet.`);
    const { settings, code } = await redeployInputOf(this.#site, key, parts);
    return exportSimple(key, settings, await code());
  }

  async remove(key: ObjectKey): Promise<void> {
    await this.#ownParts(key);
    await this.#deployer.purge(key);
  }

  async #ownParts(key: ObjectKey): Promise<FunctionObjects> {
    this.#site.claims?.requireUnclaimed(key);
    return partsOf(this.#store, key);
  }

  async #create(key: ObjectKey, settings: FunctionSpec, code: Bundle): Promise<FunctionView> {
    // The deploy checks too, but only after waiting for any build of that name.
    if (await findParts(this.#store, key)) throw nameTaken(key);
    return this.#run(key, (context) => this.#deployer.deploy({ ...context, mode: "create", settings, code }));
  }

  /** Answers when the deploy ends or its build begins. After that, the function's status tells the rest. */
  async #run(key: ObjectKey, deploy: (context: DeployContext) => Promise<unknown>): Promise<FunctionView> {
    const { signal, log } = this.options;
    const building = Promise.withResolvers<void>();
    const report: DeployContext["report"] = (event) =>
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

  #admitted(unchecked: Partial<FunctionSpec>): FunctionSpec {
    const { minScale = defaults.minScale, maxScale = defaults.maxScale } = unchecked;
    if (minScale > maxScale) throw new Problem("bad_request", "min_scale: must be at most max_scale");
    const settings = validated(functionSpec, unchecked, "bad_request");
    const language = languageNamed(settings.runtime);
    const complaint = language && validateHandlerStyle(language, settings.handlerStyle);
    if (complaint) throw new Problem("bad_request", `handler_style: ${complaint}`);
    admitSettings(settings, this.options.policy);
    return settings;
  }

  /** A change of anything but code must not cost a build that is under way. */
  async #requireSimpleAndIdle(key: ObjectKey, consequence: string): Promise<void> {
    const parts = await this.#ownParts(key);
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

function warned(view: FunctionView, warnings: string[]): FunctionView {
  return warnings.length > 0 ? { ...view, warnings: [...warnings, ...(view.warnings ?? [])] } : view;
}
