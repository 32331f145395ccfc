import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { ArchiveStore } from "#backends/fission/archives.ts";
import { packageNameOf } from "#backends/fission/function-object.ts";
import type { Environment, FissionFunction } from "#backends/fission/objects/kinds.ts";
import { followQueueTriggers } from "#backends/local/triggers/queues.ts";
import type { BackgroundWork } from "#invocation/invoker.ts";
import type { FunctionRunner, InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { servingIn } from "#invocation/serving.ts";
import { languageOfImage } from "#languages/index.ts";
import type { Queues } from "#queue/queues.ts";
import { isPlatformMade } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { removeTree } from "#support/files.ts";
import type { Log } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import { messageOf } from "#support/problem.ts";
import type { FailureReporter } from "#triggers/failure-reports.ts";
import { QueueConsumers } from "#triggers/queue-consumers.ts";
import { ArchiveFolder } from "./archive-folder.ts";
import { pruneArchives } from "./archive-pruner.ts";
import { BuildManager } from "./builds/build-manager.ts";
import type { EngineContext } from "./context.ts";
import { removeFallback } from "./disk-full-fallback.ts";
import { type Informers, startInformers } from "./informers.ts";
import { defaultLimits, type EngineLimits } from "./limits.ts";
import { CodeCache } from "./processes/code-cache.ts";
import { Dispatcher, failed } from "./processes/dispatcher.ts";
import type { OutputListener } from "./processes/process-output.ts";
import { ProcessScheduler } from "./processes/scheduler.ts";
import { Specialiser } from "./processes/specialiser.ts";
import { WarmPool } from "./processes/warm-pool.ts";
import { openSandbox } from "./sandbox/bubblewrap.ts";
import { HOST_POLICY, type NetworkPolicy } from "./sandbox/network/networks.ts";
import { noSandbox } from "./sandbox/plain.ts";
import { type Protections, protectionsOf } from "./sandbox/protections.ts";
import { canLimitResources } from "./sandbox/resource-limits.ts";
import type { SandboxStatus } from "./sandbox/sandbox.ts";
import { TenantSandbox } from "./sandbox/tenant-sandbox.ts";
import { Toolchains } from "./toolchains.ts";
import { CanaryManager } from "./triggers/canaries.ts";
import { pickByWeight } from "./triggers/weights.ts";

export interface EngineOptions {
  store: ObjectStore;
  /** The installation's. The engine owns `archives` and `run` inside it. */
  dataDirectory: string;
  /** Shared between installations. */
  cacheDirectory: string;
  log: Log;
  sandbox?: "auto" | "off";
  /** The machine's own, unless given. */
  network?: NetworkPolicy;
  onOutput?: OutputListener;
  onBackgroundWork?(work: BackgroundWork): void;
  /** Where functions reach the platform. */
  platformUrl?: string;
  limits?: Partial<EngineLimits>;
  /** Without these, queue triggers are not run. */
  queues?: Queues;
  failures?: Pick<FailureReporter, "report">;
  /** Gives the runner that queue triggers call through, which is the engine itself unless given. */
  queueRunner?: (engine: FunctionRunner) => FunctionRunner;
}

export type LanguageStatus = { available: true } | { available: false; reason: string };

/**
 * Runs Fission's objects on one machine: it builds Packages, serves Functions from sandboxed processes, and
 * runs queue triggers and canaries.
 */
export class LocalEngine implements FunctionRunner {
  readonly archives: ArchiveStore & { owns(namespace: string, url: string): Promise<boolean> };
  readonly sandbox: SandboxStatus;
  readonly #pool: WarmPool;
  readonly #scheduler: ProcessScheduler;
  readonly #dispatcher: Dispatcher;
  readonly #builds: BuildManager;
  readonly #queues: QueueConsumers | undefined;
  readonly #canaries: CanaryManager;
  readonly #pruning: Promise<void>;

  private constructor(
    private readonly context: EngineContext & { archives: ArchiveFolder },
    private readonly life: AbortController,
    informers: Informers,
    { onOutput, onBackgroundWork, platformUrl, queueRunner, queues, failures }: EngineOptions,
  ) {
    const code = new CodeCache(context);
    this.archives = context.archives;
    this.sandbox = context.sandbox.status;
    this.#pool = new WarmPool(context);
    this.#scheduler = new ProcessScheduler(
      context,
      new Specialiser(context, this.#pool, code, { onOutput, platformUrl }),
      { environments: informers.environments, onBackgroundWork },
    );
    this.#dispatcher = new Dispatcher(context, informers.functions, this.#scheduler);
    this.#builds = new BuildManager(context, informers.packages);
    this.#pruning = pruneArchives(context, context.archives, informers.packages);
    this.#canaries = new CanaryManager(context, informers.canaries);
    const invoker = queueRunner?.(this) ?? this;
    this.#queues = queues && new QueueConsumers({ ...context, queues, failures, invoker });
    if (this.#queues) followQueueTriggers(informers, this.#queues);
    this.#follow(informers, code);
  }

  static async start(options: EngineOptions): Promise<LocalEngine> {
    const { store, log } = options;
    const dataDirectory = resolve(options.dataDirectory);
    const cacheDirectory = resolve(options.cacheDirectory);
    const runDirectory = join(dataDirectory, "run");
    await Promise.all([removeTree(runDirectory), removeFallback(runDirectory)]);
    await mkdir(runDirectory, { recursive: true, mode: 0o700 });
    if (!canLimitResources) log.warn({}, "prlimit is missing, so functions have no memory limit");

    const life = new AbortController();
    const { signal } = life;
    const sandbox =
      options.sandbox === "off"
        ? noSandbox("it was turned off")
        : await openSandbox([dataDirectory, process.env.HOME ?? homedir()]);
    const context = {
      store,
      log,
      signal,
      runDirectory,
      archives: new ArchiveFolder(join(dataDirectory, "archives")),
      limits: { ...defaultLimits(), ...options.limits },
      toolchains: new Toolchains({ directory: join(runDirectory, "languages"), cacheDirectory, signal }),
      sandbox: await TenantSandbox.open(sandbox, options.network ?? HOST_POLICY, {
        log,
        signal,
        runDirectory,
      }),
    };
    return new LocalEngine(context, life, await startInformers(context), options);
  }

  /** Really starts the language's runtime. For Python that may mean fetching its libraries, once. */
  async languageStatus(name: string, namespace?: string): Promise<LanguageStatus> {
    const { networks } = this.context.sandbox;
    // Only some tenants may lack their network, and a spare never runs the code of one who needs another.
    const kind = networks.kindFor(namespace);
    const network = kind === "private" && (await networks.lackOf(kind)) ? "host" : kind;
    try {
      await this.#pool.fill(name, network);
      return { available: true };
    } catch (error) {
      return { available: false, reason: messageOf(error) };
    }
  }

  /** It is undefined for a language that is missing, whose build then says so. */
  async interpreterOf(environment: Environment): Promise<string | undefined> {
    const language = languageOfImage(environment.spec.runtime.image);
    return language && (await this.context.toolchains.get(language.name).catch(() => undefined))?.abi;
  }

  protections(buildDiskMb: number): Promise<Protections> {
    return protectionsOf(this.context.sandbox, buildDiskMb);
  }

  call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    return call.weighted ? this.#callByWeight(call.weighted, call) : this.#dispatcher.call(target, call);
  }

  async #callByWeight(
    { route, weights }: NonNullable<InvokeRequest["weighted"]>,
    call: InvokeRequest,
  ): Promise<InvokeResult> {
    const name = pickByWeight(weights, Math.random());
    if (!name) return failed(404, "404 page not found", say("weights_all_zero", { name: route.name }));
    const answer = await this.#dispatcher.call({ namespace: route.namespace, name }, call);
    this.#canaries.record(route, name, answer.response.status);
    return answer;
  }

  /** Ends every process. A build that is cut short runs again at the next start. */
  async stop(): Promise<void> {
    if (this.life.signal.aborted) return;
    this.life.abort();
    await Promise.all([
      this.#scheduler.stop().then(() => this.#pool.stop()),
      this.#builds.idle(),
      this.#queues?.stopped(),
      this.#canaries.idle(),
      this.#pruning,
      this.context.toolchains.settled(),
    ]);
    const { runDirectory, sandbox } = this.context;
    await Promise.all([sandbox.cpu.close(), removeTree(runDirectory), removeFallback(runDirectory)]);
  }

  #follow({ functions, environments, packages, secrets, configMaps }: Informers, code: CodeCache): void {
    const renewUsers = (key: ObjectKey, used: (spec: FissionFunction["spec"]) => { name?: string }[]): void =>
      this.#scheduler.renewWhere(
        ({ metadata, spec }) =>
          metadata.namespace === key.namespace && used(spec).some(({ name }) => name === key.name),
      );
    const forget = (key: ObjectKey): void =>
      void code
        .forget(key)
        .catch((err) => this.context.log.warn({ err, ...key }, "Could not remove unpacked code"));

    environments.subscribe((key, { after }) => {
      renewUsers(key, (spec) => [spec.environment]);
      const language = after && languageOfImage(after.spec.runtime.image);
      if (language) void this.languageStatus(language.name, key.namespace);
    });
    // As on Fission, a process keeps the files of a Secret or ConfigMap that is deleted.
    secrets.subscribe((key, { after }) => after && renewUsers(key, (spec) => spec.secrets ?? []));
    configMaps.subscribe((key, { after }) => after && renewUsers(key, (spec) => spec.configmaps ?? []));
    packages.subscribe((key, { before, after }) => {
      if (before && before.metadata.generation !== after?.metadata.generation) forget(key);
      // The Functions are rewritten only after this is on disk, and a call in between must not get the previous build.
      if (before?.status?.buildstatus === "running" && after?.status?.buildstatus === "succeeded")
        renewUsers(key, (spec) => [spec.package.packageref ?? {}]);
    });
    functions.subscribe((key, { before, after }) => {
      if (!after) this.#scheduler.remove(key);
      else if (hasOnlyNewRecords(before, after)) this.#scheduler.adjust(after);
      else this.#scheduler.update(after);
      // A kept version needs no unpacked copy. That of a candidate is about to be used.
      const name = before && servingIn(before) && packageNameOf(before);
      if (name && !functions.inNamespace(key.namespace).some((fn) => packageNameOf(fn) === name))
        forget({ namespace: key.namespace, name });
    });
  }
}

/** The service keeps its records on a Function, and a step of a rollout must not restart the live version. */
function hasOnlyNewRecords(before: FissionFunction | undefined, after: FissionFunction): boolean {
  const { uid, generation } = after.metadata;
  return isPlatformMade(after) && before?.metadata.uid === uid && before?.metadata.generation === generation;
}
