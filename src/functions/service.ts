import { describeCurrent, readCurrent } from "#backends/fission/current.ts";
import type { DeployTarget, Prober } from "#backends/fission/deploy-target.ts";
import { type FissionFunction, Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { removeFunction } from "#backends/fission/prune.ts";
import { beginPurge } from "#backends/fission/removal.ts";
import { draftOf, matchingVersion, stageVersion } from "#backends/fission/staging.ts";
import { checkTriggers } from "#backends/fission/triggers.ts";
import { isDeploying, versionOf } from "#backends/fission/version.ts";
import type { Bundle } from "#bundle/index.ts";
import { seesTimeout } from "#languages/handler-styles.ts";
import { annotations, expiryOf, isSimple } from "#store/labels.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { withDeadline } from "#support/async.ts";
import { DNS_LABEL_RULE, isDnsLabel } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import { cancelAttempt, markFailed } from "./attempts.ts";
import {
  type DeployRequest,
  type FunctionDescription,
  type FunctionSpec,
  LONGEST_FUNCTION_NAME,
  type SimpleFunctions,
} from "./deploy-request.ts";
import { loadReportOf } from "./load-report.ts";
import { type RecoveredState, recover } from "./recovery.ts";
import { noSuchFunction, type RedeployInput, redeployInputOf } from "./redeploy-input.ts";
import { nameTaken, rollOut } from "./rollout.ts";

/** Whom a deploy is run for, and for how long. */
export type DeployContext = Pick<DeployRequest, "key" | "signal" | "timeoutMs" | "report" | "detaches">;

export type Amendment = (
  input: RedeployInput,
) => Promise<{ settings: FunctionSpec; code: Bundle; renewsAdapter?: boolean }>;

/** The one deploy routine, and every other change to a simple function. Each holds that function's lock. */
export class FunctionService implements SimpleFunctions {
  #warnedOfNoProber = false;

  constructor(readonly site: DeployTarget) {}

  async describe(key: ObjectKey): Promise<FunctionDescription | undefined> {
    const fn = await this.site.store.get(Functions, key);
    return fn && isSimple(fn) && expiryOf(fn) > Date.now() ? this.#describe(fn) : undefined;
  }

  async deploy(request: DeployRequest): Promise<FunctionDescription> {
    if (!isDnsLabel(request.key.name, LONGEST_FUNCTION_NAME)) {
      throw new Problem("invalid", `name: must be at most ${LONGEST_FUNCTION_NAME} ${DNS_LABEL_RULE}.`);
    }
    return this.#change(request, (context, recovered) => this.#deploy({ ...request, ...context }, recovered));
  }

  /** Deploys what the amendment makes of the function as it is by then, so that no other change is lost. */
  async amend(context: DeployContext, amendment: Amendment): Promise<FunctionDescription> {
    return this.#change(context, async (context, recovered) => {
      const amended = await amendment(await redeployInputOf(this.site, context.key, recovered));
      return this.#deploy({ ...context, ...amended, mode: "either" }, recovered);
    });
  }

  /** Swaps the live version and the one before it. Routes and other settings that the code cannot see stay. */
  async rollBack(context: DeployContext): Promise<FunctionDescription> {
    const { store } = this.site;
    return this.#change(context, async (context, recovered) => {
      const { key } = context;
      const { settings } = await redeployInputOf(this.site, key, recovered);
      const name = recovered.fn?.metadata.annotations?.[annotations.previous];
      const pkg = name ? await store.get(Packages, { namespace: key.namespace, name }) : undefined;
      const version = pkg && (await versionOf(store, key, pkg));
      if (!version) throw new Problem("conflict", `The function ${key.name} has no previous version.`);
      const { entrypoint, timeoutSec } = version.intent.settings;
      const seen = seesTimeout(loadReportOf(version.pkg).style) ? { entrypoint, timeoutSec } : { entrypoint };
      const rollout = {
        ...context,
        settings: { ...settings, ...seen },
        before: recovered.fn,
      };
      return rollOut(this.site, { ...rollout, prober: await this.site.prober() }, async () => version);
    });
  }

  remove(key: ObjectKey): Promise<void> {
    return this.#takeAway(key, (fn) => removeFunction(this.site, key, fn && isSimple(fn) ? fn : undefined));
  }

  /** Unlike `remove`, takes a plain function and others' triggers too, and is finished if it is cut off. */
  purge(key: ObjectKey): Promise<void> {
    return this.#takeAway(key, (fn) => beginPurge(this.site, key, fn));
  }

  /**
   * Settles what a lost process left of a function, and removes it if its time is up. It does nothing while
   * a deploy of it is in progress. Answers whether an attempt is waiting to be resumed.
   */
  async tryRecover(key: ObjectKey): Promise<boolean> {
    const recovered = await this.site.lock.tryRun(formatKey(key), () => recover(this.site, key));
    return recovered?.attempt !== undefined && isDeploying(recovered.attempt);
  }

  /** Takes up an attempt that lost its process. A failure is kept with the attempt, as for any other. */
  async resume(context: DeployContext): Promise<void> {
    const { key } = context;
    await this.site.lock.tryRun(formatKey(key), async () => {
      const { fn, attempt } = await recover(this.site, key);
      if (!attempt || !isDeploying(attempt)) return;
      const version = await versionOf(this.site.store, key, attempt);
      if (!version)
        return markFailed(this.site.store, attempt.metadata, "The deploy was interrupted. Deploy again.");
      const signal = withDeadline(context.signal, context.timeoutMs);
      const rollout = {
        ...context,
        signal,
        settings: version.intent.settings,
        before: fn && isSimple(fn) ? fn : undefined,
      };
      await rollOut(this.site, { ...rollout, prober: await this.site.prober() }, async () => version);
    });
  }

  #change(
    context: DeployContext,
    change: (context: DeployContext, recovered: RecoveredState) => Promise<FissionFunction>,
  ): Promise<FunctionDescription> {
    this.site.claims?.requireUnclaimed(context.key);
    const signal = withDeadline(context.signal, context.timeoutMs);
    return this.site.lock.run(formatKey(context.key), async () => {
      signal.throwIfAborted();
      return this.#describe(await change({ ...context, signal }, await recover(this.site, context.key)));
    });
  }

  async #takeAway(key: ObjectKey, remove: (fn: FissionFunction | undefined) => Promise<void>): Promise<void> {
    const { store, lock, claims } = this.site;
    claims?.requireUnclaimed(key);
    await cancelAttempt(store, key);
    await lock.run(formatKey(key), async () => remove(await store.get(Functions, key)));
  }

  async #deploy(request: DeployRequest, { fn, attempt }: RecoveredState): Promise<FissionFunction> {
    const { site } = this;
    const { key, mode, settings } = request;
    if (mode === "create" ? fn || (attempt && request.detaches) : fn && !isSimple(fn)) throw nameTaken(key);
    if (mode === "update" && !fn) throw noSuchFunction(key);

    const current = fn && (await readCurrent(site, fn));
    const draft = await draftOf(site, request, current);
    await checkTriggers(site, key, settings);
    const rollout = { ...request, before: fn, prober: await this.#proberFor(request) };
    return rollOut(
      site,
      rollout,
      async () => matchingVersion(draft, current) ?? stageVersion(site, draft, current),
    );
  }

  async #describe(fn: FissionFunction): Promise<FunctionDescription> {
    return describeCurrent(this.site, await readCurrent(this.site, fn));
  }

  async #proberFor({ settings, report }: DeployRequest): Promise<Prober | undefined> {
    if (settings.verify === "never") return undefined;
    const prober = await this.site.prober();
    if (prober) return prober;
    const cause = "Fission's router was not found, so nothing can check that the code loads.";
    if (settings.verify === "always") throw new Problem("unavailable", `${cause} Set router_url.`);
    if (!this.#warnedOfNoProber) report({ warning: `${cause} Set router_url, or verify = "never".` });
    this.#warnedOfNoProber = true;
    return undefined;
  }
}
