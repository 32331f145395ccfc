import { isDeepStrictEqual } from "node:util";
import type { Bundle } from "#bundle/index.ts";
import type { Rollout } from "#invocation/serving.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { waitUntil } from "#support/async.ts";
import { aboutField, coded, say } from "#support/messages/index.ts";
import { isDnsLabel } from "#support/names.ts";
import { Problem } from "#support/problem.ts";
import { pickBy, unlessEmpty } from "#support/records.ts";
import { attemptOf, cancelAttempt, exists, markFailed } from "./attempts.ts";
import type { Backend, StoredFunction } from "./backend.ts";
import { type DeployTiming, deployTimeout } from "./build-wait.ts";
import { editionFor, refuseJob, refuseService } from "./declarations.ts";
import {
  beingDeployed,
  type DeployContext,
  type DeployRequest,
  type FunctionDescription,
  nameTaken,
  noSuchFunction,
  type SimpleFunctions,
} from "./deploy-request.ts";
import { describe, type RedeployInput, redeployInputOf } from "./description.ts";
import { withBriefWait } from "./function-lock.ts";
import { checkRoute, checkTriggers } from "./own-triggers.ts";
import { recover } from "./recovery.ts";
import { releaseVersion, runAside } from "./release.ts";
import { beginPurge, removeFunction } from "./removal.ts";
import { failRollout, makeWayFor, promote, updateRollout } from "./rollout-steps.ts";
import type { Verdict } from "./rollout-verdict.ts";
import type { Route } from "./route.ts";
import type { ServiceOptions, ServiceParts } from "./service-parts.ts";
import { LONGEST_FUNCTION_NAME } from "./settings.ts";
import type { FunctionSpec } from "./spec.ts";
import { draftOf, findSameVersion, stageVersion } from "./staging.ts";
import {
  drainEnd,
  findVersion,
  neededAside,
  planDeploy,
  planSplit,
  previousVersion,
  runningRollout,
  type TrafficPlan,
} from "./traffic.ts";
import { keptVersions, numberOf, type StoredSpec, type Version, withSettingsOf } from "./version.ts";
import { type DiffRequest, diffVersions, type VersionDiff } from "./version-diff.ts";
import { readSecrets } from "./version-secrets.ts";

export type Amendment = (
  input: RedeployInput,
  stored: StoredFunction,
) => Promise<Pick<DeployRequest, "settings" | "code" | "renewsAdapter">>;

type Change = (parts: ServiceParts, stored: StoredFunction, timing: DeployTiming) => Promise<void>;

const WITHDRAWAL_MS = 30_000;
const TRIAL_MS = 120_000;

/** Every read and every change of a function, for every door and on every backend. A change holds the function's lock. */
export class FunctionService implements SimpleFunctions {
  #hasWarnedOfNoRouter = false;

  constructor(private readonly options: ServiceOptions) {}

  async read(key: ObjectKey): Promise<StoredFunction> {
    return (await this.#locate(key)).backend.read(key);
  }

  /** Like `read`, but it waits for a change that is under way, and so never sees half of one. */
  readBetweenChanges(key: ObjectKey): Promise<StoredFunction> {
    return this.options.lock.run(formatKey(key), () => this.read(key));
  }

  /** Like `read`, with the triggers that call it. */
  async show(key: ObjectKey): Promise<StoredFunction> {
    return (await this.#locate(key)).backend.show(key);
  }

  async list(namespace: string): Promise<StoredFunction[]> {
    const lists = await Promise.all(this.options.backends.map((backend) => backend.list(namespace)));
    return lists.flat().filter(exists);
  }

  async describe(key: ObjectKey): Promise<FunctionDescription | undefined> {
    const parts = await this.#locate(key);
    const stored = await parts.backend.read(key);
    return exists(stored) ? describe(parts, stored) : undefined;
  }

  async inputOf(stored: StoredFunction): Promise<RedeployInput> {
    return redeployInputOf(await this.#locate(stored.key), stored);
  }

  /** The code with this hash, if one of the function's versions has it. */
  async findCode(key: ObjectKey, hash: string): Promise<Bundle | undefined> {
    const { backend } = await this.#locate(key);
    const version = (await backend.read(key)).versions.find(({ code }) => code?.hash === hash);
    return version && backend.readCode(version);
  }

  async diff(stored: StoredFunction, request: DiffRequest): Promise<VersionDiff> {
    return diffVersions(await this.#locate(stored.key), stored, request);
  }

  /** Why the live version does not load, if that is what is wrong with it. */
  async findLoadError({ key, live }: StoredFunction, signal: AbortSignal): Promise<string | undefined> {
    const { backend, store } = await this.#locate(key);
    const secrets = live?.version && (await readSecrets(store, live.version));
    return live?.version && secrets && backend.findLoadError?.(live.version, secrets, signal);
  }

  /** Refuses a route that is taken. The namespace's lock must be held until the route is stored. */
  checkRoute(route: Route): Promise<void> {
    return checkRoute([...this.options.backends, this.options.declarations], route);
  }

  async deploy(request: DeployRequest): Promise<FunctionDescription> {
    if (!isDnsLabel(request.key.name, LONGEST_FUNCTION_NAME))
      throw new Problem(
        "invalid",
        aboutField("name", say("bad_deployed_name", { limit: LONGEST_FUNCTION_NAME })),
      );
    return this.#change(request, (parts, stored, timing) =>
      this.#deploy(parts, { ...request, ...timing }, stored),
    );
  }

  /** Deploys what the amendment makes of the function as it is by then, so that no other change is lost. */
  async amend(context: DeployContext, amendment: Amendment): Promise<FunctionDescription> {
    return this.#change(context, async (parts, stored, timing) => {
      const amended = await amendment(await redeployInputOf(parts, stored), stored);
      const owner = exists(stored) ? undefined : parts.declarations?.find(stored.key)?.uid;
      await this.#deploy(parts, { ...context, ...amended, ...timing, mode: "either" }, stored, owner);
    });
  }

  /**
   * Gives all calls to a kept version: the one with this number, or else the one before the live one. The settings
   * that belong to the function stay, unless others are given.
   */
  rollBack(
    context: DeployContext,
    { number, settings }: { number?: number; settings?: FunctionSpec } = {},
  ): Promise<FunctionDescription> {
    const { store } = this.options;
    return this.#moveTraffic(context, settings, async (stored) => ({
      live: await (number ? findVersion(store, stored, number) : previousVersion(store, stored)),
    }));
  }

  /** Splits the calls between kept versions. The weights are percentages, by number, and add up to 100. */
  splitTraffic(context: DeployContext, weights: Record<string, number>): Promise<FunctionDescription> {
    return this.#moveTraffic(context, undefined, (stored) => planSplit(this.options.store, stored, weights));
  }

  #moveTraffic(
    context: DeployContext,
    asked: FunctionSpec | undefined,
    planFor: (stored: StoredFunction) => Promise<TrafficPlan>,
  ): Promise<FunctionDescription> {
    return this.#change(context, async (parts, before, timing) => {
      const { env, secretEnv, buildEnv, ...own } = asked ?? (await redeployInputOf(parts, before)).settings;
      const plan = await planFor(before);
      const settings = { ...withSettingsOf(plan.live.version, own), ...ownershipOf(parts, context, before) };
      const verifies = await parts.backend.canLoad();
      // What an object declares is all that its function has.
      const keepsFailedCode = !context.owner;
      await releaseVersion(
        parts,
        { ...context, ...timing, before, verifies, settings, keepsFailedCode, plan: () => plan },
        async () => plan.live,
      );
    });
  }

  /** Makes a kept version callable, under its `versionKey`, for the calls that begin in the next `TRIAL_MS`. */
  async runVersion(key: ObjectKey, number: number, signal: AbortSignal): Promise<void> {
    await withBriefWait(this.options.lock, key, async () => {
      const { backend, store } = await this.#locate(key);
      const before = await backend.read(key);
      const target = await findVersion(store, before, number);
      const { live } = before;
      if (!live?.version) throw noSuchFunction(key);
      await runAside(backend, target, { settings: live.settings, before, signal });
      const serving = live.serving ?? { format: 1, version: numberOf(before, live.version), shares: [] };
      const drainsUntil = drainEnd(live.settings.timeoutSec) + TRIAL_MS;
      await backend.updateServing(key, { ...serving, drainsUntil });
      return target;
    });
  }

  /** Carries out a verdict. It does nothing if another replica was first, or a change is under way. */
  async advanceRollout(
    key: ObjectKey,
    judged: Rollout,
    verdict: Verdict,
    signal: AbortSignal,
  ): Promise<void> {
    await this.options.lock.tryRun(formatKey(key), async () => {
      const parts = await this.#locate(key);
      const stored = await recover(parts, key);
      const running = runningRollout(stored.live);
      if (running?.version !== judged.version || running.step !== judged.step) return;
      const rollout = { ...running, counts: judged.counts };
      if (verdict.next === "undo") await failRollout(parts, stored, rollout, verdict.cause);
      else if (verdict.next === "promote") await promote(parts, stored, rollout, signal);
      else await updateRollout(parts, stored, { ...rollout, step: rollout.step + 1 });
    });
  }

  /** Stops the versions that run aside and take no calls. A change that is under way does so itself. */
  async stopIdleVersions(key: ObjectKey): Promise<void> {
    await this.options.lock.tryRun(formatKey(key), async () => {
      const { backend } = await this.#locate(key);
      const stored = await backend.read(key);
      await backend.stopAside(key, neededAside(stored.live, keptVersions(stored)));
    });
  }

  /** Without `owner`, the sless.io object that declares the function goes too. */
  remove(key: ObjectKey, owner?: string): Promise<void> {
    return this.#takeAway(key, removeFunction, owner);
  }

  /** Unlike `remove`, this takes a plain function and others' triggers too, and is finished even if it is cut off. */
  purge(key: ObjectKey): Promise<void> {
    return this.#takeAway(key, beginPurge);
  }

  /** Ends an attempt that is still building. */
  async cancelAttempt(key: ObjectKey): Promise<void> {
    const { backend } = await this.#locate(key);
    await cancelAttempt(backend, await backend.read(key));
  }

  async findUnsettled(namespaces: string[]): Promise<ObjectKey[]> {
    return (
      await Promise.all(
        this.options.backends.map((backend) =>
          backend.findUnsettled(namespaces, (this.options.keptVersions ?? 1) + 1),
        ),
      )
    ).flat();
  }

  /** Runs `recover`, unless a change is under way. Resolves to whether an attempt is waiting to be resumed. */
  async tryRecover(key: ObjectKey): Promise<boolean> {
    const stored = await this.options.lock.tryRun(formatKey(key), async () =>
      recover(await this.#locate(key), key),
    );
    return stored !== undefined && attemptOf(stored)?.state === "deploying";
  }

  /** Takes up an attempt that lost its process, unless a change is under way. A failure is kept with the attempt. */
  async resume(context: DeployContext): Promise<void> {
    await this.options.lock.tryRun(formatKey(context.key), () => this.#resume(context, "deploying"));
  }

  /**
   * Takes up the latest attempt even if it has failed, since an outage makes one fail too. If the fault is its
   * own, it fails again with no second build.
   */
  retry(context: DeployContext): Promise<void> {
    return this.options.lock.run(formatKey(context.key), () => this.#resume(context));
  }

  async #resume(context: DeployContext, onlyIn?: Version["state"]): Promise<void> {
    const parts = await this.#locate(context.key);
    const { backend, store } = parts;
    const before = await recover(parts, context.key);
    const attempt = attemptOf(before);
    if (!attempt || (onlyIn && attempt.state !== onlyIn)) return;
    // A later version may have been given the number of an attempt that failed.
    if (attempt.state === "failed" && keptVersions(before).some(({ number }) => number === attempt.number))
      return;
    const secrets = await readSecrets(store, attempt);
    if (!secrets) return markFailed(backend, attempt, say("deploy_interrupted"));
    if (Number(parts.declarations?.find(context.key)?.settings.edition) > Number(attempt.settings.edition))
      return markFailed(backend, attempt, say("deploy_cancelled"));
    if (attempt.state === "failed") await backend.updateVersion(attempt, { state: "deploying" });
    using timeout = deployTimeout(context);
    const { signal, report } = backend.timesBuildAlone ? context : timeout;
    const release = {
      ...context,
      signal,
      report,
      before,
      settings: attempt.settings,
      keepsFailedCode: attempt.keepsCode ?? false,
      verifies: await backend.canLoad(),
    };
    await releaseVersion(
      parts,
      { ...release, plan: (version) => planDeploy(store, release, version) },
      async () => ({ version: { ...attempt, state: "deploying" }, secrets }),
    );
  }

  async #locate(key: ObjectKey): Promise<ServiceParts> {
    const [first, ...others] = this.options.backends;
    for (const backend of others) {
      const { live, versions } = await backend.read(key);
      if (live || versions.length > 0) return { ...this.options, backend };
    }
    return { ...this.options, backend: first };
  }

  async #change(context: DeployContext, change: Change): Promise<FunctionDescription> {
    const { key } = context;
    if (!context.owner) refuseJob(this.options.declarations?.find(key));
    using timeout = deployTimeout(context);
    return await this.options.lock.run(formatKey(key), async () => {
      const parts = await this.#locate(key);
      const { signal, report } = parts.backend.timesBuildAlone ? context : timeout;
      signal.throwIfAborted();
      const stored = await recover(parts, key);
      // The operator would undo this change with a spec that was written before it.
      if (!context.owner && (await parts.declarations?.awaitsDeploy(stored))) throw beingDeployed(key);
      await change(parts, stored, { signal, report });
      const description = await describe(parts, await parts.backend.read(key));
      if (!description) throw noSuchFunction(key);
      return description;
    });
  }

  async #takeAway(key: ObjectKey, remove: typeof removeFunction, owner?: string): Promise<void> {
    const { lock, declarations } = this.options;
    if (!owner) refuseJob(declarations?.find(key));
    await this.cancelAttempt(key);
    const declared = owner ? undefined : declarations?.find(key)?.uid;
    await lock.run(formatKey(key), async () => {
      const parts = await this.#locate(key);
      const stored = await parts.backend.read(key);
      if (!owner) await declarations?.withdraw(stored);
      await remove(parts, stored);
    });
    // The object holds the name until the operator has removed its finalizer, for which that needs the lock.
    if (declared) await waitUntil(() => declarations?.find(key)?.uid !== declared, WITHDRAWAL_MS);
  }

  async #deploy(
    parts: ServiceParts,
    request: DeployRequest,
    stored: StoredFunction,
    declaredBy?: string,
  ): Promise<void> {
    const { key, mode } = request;
    const { live } = stored;
    const attempt = attemptOf(stored);
    if (mode === "create" ? live || (attempt && request.detaches) : live?.isPlain) throw nameTaken(key);
    if (mode === "update" && !live) throw noSuchFunction(key);

    const convention = request.settings.convention ?? live?.settings.convention;
    const asked = await withKeptSecrets(parts, stored, request.settings);
    const wanted = { ...asked, convention, ...ownershipOf(parts, request, stored, declaredBy) };
    const draft = await draftOf(parts, { ...request, settings: wanted }, live);
    const { env, secretEnv, buildEnv, ...settings } = draft.settings;
    const hasNewRoute = !isDeepStrictEqual(settings.route, live?.settings.route);
    if (hasNewRoute && !settings.route && !request.owner) refuseService(parts.declarations?.find(key));
    await checkTriggers(parts, key, { ...settings, route: hasNewRoute ? settings.route : undefined });
    const verifies = await this.#verifies(parts.backend, request);
    const same = await findSameVersion(parts, request, draft, stored);
    const before = await makeWayFor(parts, stored, {
      noTraffic: settings.noTraffic,
      number: same?.version.number,
    });
    const release = { ...request, settings, before, verifies, keepsFailedCode: !request.code };
    await releaseVersion(
      parts,
      { ...release, plan: (version) => planDeploy(parts.store, release, version) },
      async () => same ?? stageVersion(parts, request, draft, before),
    );
  }

  async #verifies(backend: Backend, { settings, report }: DeployRequest): Promise<boolean> {
    if (settings.verify === "never") return false;
    if (await backend.canLoad()) return true;
    const cause = say("router_missing_for_check");
    if (settings.verify === "always") throw new Problem("unavailable", coded("set_router_url", { cause }));
    if (!this.#hasWarnedOfNoRouter) report({ warning: say("set_router_url_or_verify", { cause }) });
    this.#hasWarnedOfNoRouter = true;
    return false;
  }
}

async function withKeptSecrets(
  parts: ServiceParts,
  stored: StoredFunction,
  { keeps, ...settings }: FunctionSpec,
): Promise<FunctionSpec> {
  if (!keeps) return settings;
  const { settings: present } = await redeployInputOf(parts, stored);
  const merged = (field: keyof typeof keeps): Record<string, string> => ({
    ...pickBy(present[field] ?? {}, (_, name) => keeps[field].includes(name)),
    ...settings[field],
  });
  return { ...settings, secretEnv: merged("secretEnv"), buildEnv: unlessEmpty(merged("buildEnv")) };
}

/** A declared function stays its object's whoever changes it, and its `edition` tells who did. */
function ownershipOf(
  { declarations }: ServiceParts,
  context: DeployContext,
  stored: StoredFunction,
  declaredBy?: string,
): Pick<StoredSpec, "owner" | "edition"> {
  const { key, live } = stored;
  const declared = declarations?.find(key);
  // An object whose first deploy failed has left no mark on the function that it adopted.
  const adopter = live && declared?.adoptedUid === live.uid ? declared.uid : undefined;
  const owner = context.owner?.uid ?? declaredBy ?? adopter ?? (live ?? attemptOf(stored))?.settings.owner;
  return owner ? { owner, edition: editionFor(context.owner?.generation) } : {};
}
