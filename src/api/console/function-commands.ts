import type { Bundle } from "#bundle/index.ts";
import type { CodeReview } from "#code-review/code-review.ts";
import { attemptOf } from "#functions/attempts.ts";
import type { StoredFunction } from "#functions/backend.ts";
import { buildTimeout } from "#functions/build-wait.ts";
import { refuseJob } from "#functions/declarations.ts";
import {
  type Author,
  beingRolledOut,
  DEPLOY_TIMEOUT_MS,
  type DeployContext,
  nameTaken,
} from "#functions/deploy-request.ts";
import type { RedeployInput } from "#functions/description.ts";
import { exportFunction } from "#functions/export.ts";
import type { PlainFunctions, Source } from "#functions/plain-functions.ts";
import type { FunctionService } from "#functions/service.ts";
import { type FunctionSpec, validatedSpec } from "#functions/spec.ts";
import { languageFor } from "#functions/staging.ts";
import { runningRollout } from "#functions/traffic.ts";
import { isApp } from "#languages/handler-styles.ts";
import { type Language, languageNamed, languageOfImage } from "#languages/index.ts";
import type { ObjectKey } from "#store/store.ts";
import type { Log } from "#support/log.ts";
import { aboutField, coded, say } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { admitSettings, type TenantPolicy } from "#tenants/policy.ts";
import type { FunctionQueries } from "./function-queries.ts";
import type { FunctionView, KnownFunction } from "./function-view.ts";
import { defaultRoutes, routesOfCopy, withAppRoute } from "./own-route.ts";
import {
  amended,
  type CloneRequest,
  type CodeRequest,
  type CreateRequest,
  codeFor,
  type SettingsRequest,
} from "./requests.ts";
import { requireRevision, sourceIn } from "./sources.ts";

const NO_SETTINGS = say("plain_has_object_settings");
const NO_VERSIONS = say("plain_has_no_versions");

type Asked = Pick<DeployContext, "key" | "author">;

export interface FunctionCommandsOptions {
  functions: FunctionService;
  plain: PlainFunctions;
  queries: FunctionQueries;
  policy: TenantPolicy;
  review: CodeReview;
  /** Aborts at shutdown. A caller's leaving cancels nothing. */
  signal: AbortSignal;
  log: Log;
}

/** Translates what a tenant does in the console or the CLI into changes of functions, whichever door made them. */
export class FunctionCommands {
  readonly #functions: FunctionService;
  readonly #queries: FunctionQueries;

  constructor(private readonly options: FunctionCommandsOptions) {
    this.#functions = options.functions;
    this.#queries = options.queries;
  }

  async create(namespace: string, request: CreateRequest, author: Author): Promise<FunctionView> {
    const key = { namespace, name: request.name };
    const language = await this.#languageFor(namespace, request);
    const base = {
      runtime: language.name,
      environment: request.environment || undefined,
      ...defaultRoutes(key.name),
    };
    const settings = this.#admitted(amended(base, request));
    const code = await this.#codeFor(request, async () => ({
      path: language.sourceFile(settings.entrypoint),
    }));
    const warnings = await this.options.review.check(key, code);
    return warned(await this.#create({ key, author }, settings, code), request, warnings);
  }

  /** An edit is applied twice: for the review, during which no lock is held, and again under the lock. */
  async replaceCode(key: ObjectKey, request: CodeRequest, author: Author): Promise<FunctionView> {
    const { review } = this.options;
    const fn = await this.#editable(key);
    const warnings = review.covers(key)
      ? await review.check(key, await this.#codeFor(request, () => this.#queries.sourceOf(fn)))
      : [];
    return warned(
      await (fn.live?.isPlain
        ? this.#replacePlainCode(key, request)
        : this.#replaceCode(fn, request, author)),
      request,
      warnings,
    );
  }

  async #replacePlainCode(key: ObjectKey, request: CodeRequest): Promise<FunctionView> {
    const { plain, signal } = this.options;
    if (request.settings) await this.#requireSimpleAndIdle(key, NO_SETTINGS);
    if (request.no_traffic) await this.#requireSimpleAndIdle(key, NO_VERSIONS);
    const edit = async (present: () => Promise<Source>): Promise<Bundle> => {
      if (request.edit) requireRevision(await this.#queries.require(key), request.edit);
      return this.#codeFor(request, present);
    };
    using timeout = buildTimeout(signal, DEPLOY_TIMEOUT_MS);
    await plain.replaceCode(key, edit, timeout);
    return this.#view(key);
  }

  async #replaceCode(fn: KnownFunction, request: CodeRequest, author: Author): Promise<FunctionView> {
    const { key, declared } = fn;
    // It is checked here so that a stale edit cancels nobody's build, and again under the lock.
    if (request.edit) requireRevision(fn, request.edit);
    await this.#functions.cancelAttempt(key);
    return this.#run({ key, author }, (context) =>
      this.#functions.amend(context, async (input, stored) => {
        if (request.edit) requireRevision({ ...stored, declared }, request.edit);
        const base = await settingsToAmend(request, input, stored);
        // Settings that have waited with an attempt are checked again, beside those that have changed since.
        const changes = request.settings ?? (attemptOf(stored) && {});
        const settings = changes ? this.#admitted(amended(base, changes)) : base;
        return {
          settings: { ...settings, noTraffic: request.no_traffic || undefined },
          renewsAdapter: true,
          code: await this.#codeFor(request, async () => {
            const bundle = await input.latestCode();
            // An edit names its files, and may bring the one that a new entrypoint names.
            return request.edit ? { bundle, path: "" } : sourceIn(bundle, settings);
          }),
        };
      }),
    );
  }

  async changeSettings(key: ObjectKey, request: SettingsRequest, author: Author): Promise<FunctionView> {
    const { live } = await this.#requireSimpleAndIdle(key, NO_SETTINGS);
    // It would deploy the live code again, which cancels the rollout.
    if (runningRollout(live)) throw beingRolledOut(key);
    return this.#run({ key, author }, (context) =>
      this.#functions.amend(context, async ({ settings, code }, stored) => ({
        settings: this.#admitted(amended(settings, request)),
        // Where nothing serves, the settings can only be tried on the code that failed.
        code: stored.live ? undefined : await code(),
      })),
    );
  }

  /** Deploys what serves again, which builds nothing and takes the place of what has failed. */
  async discardFailedDeploy(
    key: ObjectKey,
    revision: string | undefined,
    author: Author,
  ): Promise<FunctionView> {
    const { live, declared } = await this.#requireSimpleAndIdle(key, NO_VERSIONS);
    if (!live?.version) throw new Problem("conflict", coded("nothing_to_go_back_to", { name: key.name }));
    if (runningRollout(live)) throw beingRolledOut(key);
    return this.#run({ key, author }, (context) =>
      this.#functions.amend(context, async ({ settings, code }, stored) => {
        requireRevision({ ...stored, declared }, { revision });
        return { settings: { ...settings, restartsTtl: false }, code: await code() };
      }),
    );
  }

  async rollBack(key: ObjectKey, number: number | undefined, author: Author): Promise<FunctionView> {
    await this.#requireSimpleAndIdle(key, say("plain_has_no_previous_version"));
    return this.#run({ key, author }, (context) => this.#functions.rollBack(context, { number }));
  }

  async splitTraffic(key: ObjectKey, weights: Record<string, number>, author: Author): Promise<FunctionView> {
    await this.#requireSimpleAndIdle(key, NO_VERSIONS);
    return this.#run({ key, author }, (context) => this.#functions.splitTraffic(context, weights));
  }

  async clone(key: ObjectKey, { name, route: url }: CloneRequest, author: Author): Promise<FunctionView> {
    const fn = await this.#editable(key);
    const copyKey = { ...key, name };
    const view = this.#queries.viewOf(fn);
    if (fn.live?.isPlain) {
      const { route } = routesOfCopy(view, { route: defaultRoutes(name).route }, { name, url });
      await this.options.plain.clone(key, name, route);
      return this.#view(copyKey);
    }
    const { settings, code } = await this.#functions.inputOf(fn);
    // A copy that ran on the schedule too would do everything twice.
    const copy = {
      ...settings,
      managedBy: undefined,
      edition: undefined,
      schedule: undefined,
      noTraffic: undefined,
      private: settings.private || isDeclaredPrivate(fn),
      ...routesOfCopy(view, settings, { name, url }),
    };
    return this.#create({ key: copyKey, author }, this.#admitted(copy), await code());
  }

  async export(key: ObjectKey): Promise<Uint8Array> {
    const fn = await this.#editable(key);
    if (fn.live?.isPlain) return this.options.plain.export(key);
    if (!fn.live) throw new Problem("conflict", coded("function_not_deployed_yet", { name: key.name }));
    const { settings, code } = await this.#functions.inputOf(fn);
    return exportFunction(key, settings, await code());
  }

  async remove(key: ObjectKey): Promise<void> {
    await this.#queries.require(key);
    await this.#functions.purge(key);
  }

  async #editable(key: ObjectKey): Promise<KnownFunction> {
    const fn = await this.#queries.require(key);
    refuseJob(fn.declared);
    return fn;
  }

  #codeFor(request: CodeRequest, present: Parameters<typeof codeFor>[2]): Promise<Bundle> {
    return codeFor(request, this.options.policy.archiveLimits, present);
  }

  async #create({ key, author }: Asked, settings: FunctionSpec, code: Bundle): Promise<FunctionView> {
    // The deploy checks too, but only after waiting for any build of that name.
    if (await this.#queries.find(key)) throw nameTaken(key);
    return this.#run({ key, author }, (context) =>
      this.#functions.deploy({ ...context, mode: "create", settings, code }),
    );
  }

  /** Resolves when the deploy ends or its build begins. After that, the function's status tells the rest. */
  async #run(
    { key, author }: Asked,
    deploy: (context: DeployContext) => Promise<unknown>,
  ): Promise<FunctionView> {
    const { signal, log } = this.options;
    const building = Promise.withResolvers<void>();
    const report: DeployContext["report"] = (event) =>
      "stage" in event && event.stage === "building" && building.resolve();
    const deploying = deploy({
      key,
      signal,
      timeoutMs: DEPLOY_TIMEOUT_MS,
      detaches: true,
      author,
      report,
    });
    await Promise.race([deploying, building.promise]);
    deploying.catch(
      (err) => isProblem(err) || signal.aborted || log.error({ err, ...key }, "A deploy failed unexpectedly"),
    );
    return this.#view(key);
  }

  async #view(key: ObjectKey): Promise<FunctionView> {
    return this.#queries.viewOf(await this.#queries.require(key));
  }

  #admitted(unchecked: Partial<FunctionSpec>): FunctionSpec {
    const settings = validatedSpec(unchecked, "bad_request", { env: "env", secretEnv: "secret_env" });
    languageFor(settings, "bad_request");
    admitSettings(settings, this.options.policy);
    return settings;
  }

  /** A change of anything but code must not cancel a build that is under way. */
  async #requireSimpleAndIdle(key: ObjectKey, consequence: string): Promise<KnownFunction> {
    const fn = await this.#editable(key);
    if (fn.live?.isPlain)
      throw new Problem("conflict", coded("function_is_plain", { name: key.name, consequence }));
    if (attemptOf(fn)?.state === "deploying")
      throw new Problem("conflict", coded("function_being_built", { name: key.name }));
    return fn;
  }

  async #languageFor(namespace: string, { language, environment: name }: CreateRequest): Promise<Language> {
    const image = name ? await this.options.plain.imageOfEnvironment({ namespace, name }) : undefined;
    if (name && !image)
      throw new Problem("bad_request", aboutField("environment", say("no_such_environment", { name })));
    const found = language ? languageNamed(language) : languageOfImage(image ?? "");
    if (!found)
      throw new Problem(
        "bad_request",
        aboutField("environment", say("environment_language_unknown", { name })),
      );
    return found;
  }
}

/** The gateway holds a function to this even if the object's deploy has failed. */
function isDeclaredPrivate({ declared, live }: KnownFunction): boolean {
  return Boolean(declared?.settings.private && !declared.isSupersededBy(live?.settings.edition));
}

/** The settings that new code gets, but for those that its request names. */
async function settingsToAmend(
  request: CodeRequest,
  input: RedeployInput,
  { key, live }: StoredFunction,
): Promise<FunctionSpec> {
  const hasPending = request.with_pending_settings ?? request.edit !== undefined;
  const present = hasPending ? await input.latestSettings() : input.settings;
  return live?.version && !isApp(live.version.loadReport.style) ? withAppRoute(key.name, present) : present;
}

function warned(view: FunctionView, { archive }: CodeRequest, ofReview: string[]): FunctionView {
  const warnings = [...(archive?.warnings ?? []), ...ofReview];
  return warnings.length > 0 ? { ...view, warnings: [...warnings, ...(view.warnings ?? [])] } : view;
}
