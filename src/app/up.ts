import { AnyVerifier } from "#auth/any-verifier.ts";
import { LocalTokens } from "#auth/local-tokens.ts";
import { QueueTriggers, WatchTriggers } from "#backends/fission/objects/kinds.ts";
import { LocalEngine } from "#backends/local/engine.ts";
import type { NetworkPolicy } from "#backends/local/sandbox/network/networks.ts";
import type { Protections } from "#backends/local/sandbox/protections.ts";
import type { SandboxStatus } from "#backends/local/sandbox/sandbox.ts";
import { limitsOnceStored } from "#bundle/index.ts";
import { logRecorder } from "#controller/events.ts";
import type { Invoker } from "#invocation/invoker.ts";
import { BROKER_TYPE } from "#queue/queues.ts";
import { untilAborted } from "#support/async.ts";
import { MB } from "#support/bodies.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { stopSignal } from "#support/signals.ts";
import { administrationOf } from "#tenants/administration.ts";
import type { FailureReporter } from "#triggers/failure-reports.ts";
import { servingAdministration } from "./administration-link.ts";
import { outsideStoresOf } from "./backup/outside-stores.ts";
import { createServer, type Ports } from "./create-server.ts";
import { cacheDirectory, DataDirectory, FIRST_TENANT } from "./data-directory.ts";
import { drain } from "./drain.ts";
import { provideExample } from "./example.ts";
import { chooseNetwork, isLoopback, isServedBeyondLoopback } from "./function-network.ts";
import { greeting } from "./greeting.ts";
import { outsideVerifiers } from "./identity.ts";
import { Listener } from "./listener.ts";
import { createLog } from "./logging.ts";
import { policyOf, readSettings, type Settings } from "./settings.ts";
import { openHistory, openMachine } from "./stores.ts";
import { setUpTerraform } from "./terraform-setup.ts";
import { deployWelcome } from "./welcome.ts";
import { runOperator } from "./wire-operator.ts";

export interface UpOptions {
  port?: number;
  host: string;
  dataDir?: string;
  sandbox: boolean;
}

const TOKEN_LIFETIME_MS = 365 * 86_400_000;

/** The whole service in one process, until it is told to stop. */
export async function up(options: UpOptions): Promise<void> {
  const settings = withMachineDefaults(readSettings(process.env), options.host);
  const log = createLog(settings.SLESS_LOG_LEVEL);
  const stopping = stopSignal();
  await using cleanUp = new AsyncDisposableStack();

  const directory = new DataDirectory(options.dataDir);
  directory.claim();
  cleanUp.defer(() => directory.release());
  const listenOn = (port: number, setting: string): Listener =>
    new Listener(options.host, port, { setting, maxMessageBytes: settings.SLESS_MAX_WEBSOCKET_KB * 1024 });
  const listener = listenOn(options.port ?? settings.PORT, "--port");
  const tlsListener = settings.SLESS_ACME_URL
    ? listenOn(settings.SLESS_HTTPS_PORT, "SLESS_HTTPS_PORT")
    : undefined;
  directory.announce(listener.url, outsideStoresOf(settings));
  const network = chooseNetwork(settings, directory, options.host, [listener, tlsListener]);

  const life = new AbortController();
  const self = { settings, log, signal: life.signal };
  const stores = await openMachine(directory, self);
  cleanUp.defer(() => stores.store.close());
  const history = await openHistory(settings.SLESS_DATABASE_URL ?? directory.file("history.db"), self);
  cleanUp.defer(() => history.close());

  const invoker = Promise.withResolvers<Invoker>();
  const failures = Promise.withResolvers<FailureReporter>();
  const engine = await LocalEngine.start({
    store: stores.store,
    queues: stores.queues,
    failures: { report: async (...report) => (await failures.promise).report(...report) },
    log,
    dataDirectory: directory.path,
    cacheDirectory: cacheDirectory(),
    sandbox: options.sandbox ? "auto" : "off",
    limits: {
      archive: limitsOnceStored(policyOf(settings).archiveLimits),
      builds: settings.SLESS_BUILD_CONCURRENCY,
      buildDiskBytes: settings.SLESS_BUILD_DISK_MB * MB,
    },
    network,
    platformUrl: listener.url,
    onOutput: ({ namespace, name, version, requestId }, stream, line) =>
      history.append({ namespace, function: name, version, requestId, time: Date.now(), stream, line }),
    // The invoker, which keeps the record of calls, is made from the engine.
    onBackgroundWork: async (work) => (await invoker.promise).recordBackgroundWork(work),
    queueRunner: () => ({
      call: async (target, call) => (await invoker.promise).call(target, call),
    }),
  });
  cleanUp.defer(() => engine.stop());
  const protections = await engine.protections(settings.SLESS_BUILD_DISK_MB);
  refuseIfUnsafe(engine.sandbox, protections, network, options.host);

  const signingKey = directory.signingKey();
  const tokens = new LocalTokens(signingKey);
  const publicUrl = settings.SLESS_PUBLIC_URL ?? listener.url;
  // The ACME library is large, and most installations never need it.
  const https =
    tlsListener && (await (await import("./https.ts")).Https.open(tlsListener, stores.store, self));
  const administration = administrationOf({ ...stores, history: async () => history });
  const ports: Ports = {
    ...{ ...stores, history, publicUrl },
    archives: engine.archives,
    interpreterOf: (environment) => engine.interpreterOf(environment),
    runner: engine,
    certificates: https?.certificates,
    // The system's folder for temporary files is often in memory.
    bodyDirectory: directory.file("run"),
    administration: servingAdministration({ administration, signingKey, log }),
    verifier: new AnyVerifier([tokens, ...outsideVerifiers(self)]),
    idleKinds: [WatchTriggers.kind, QueueTriggers.kind],
    queueTypes: [BROKER_TYPE],
    isReady: () => !stopping.aborted,
    languageStatus: (name) => engine.languageStatus(name),
  };
  const server = await createServer(ports, self);
  invoker.resolve(server.invoker);
  failures.resolve(server.failures);
  const operating = runOperator({ ...ports, record: logRecorder(log) }, server, self);
  cleanUp.defer(async () => {
    life.abort();
    await Promise.all([server.stopped, operating]);
  });
  if (settings.SLESS_METRICS_PORT !== undefined)
    listenOn(settings.SLESS_METRICS_PORT, "SLESS_METRICS_PORT").serve(server.metrics.handle);

  const example = await deployWelcome(server, stores, stopping).then(
    (path) => `An example is answering:\n\n  curl ${publicUrl}${path}`,
    (error) => `The example could not be deployed. ${messageOf(error)}`,
  );
  const token = await tokens.issue(FIRST_TENANT, TOKEN_LIFETIME_MS);
  setUpTerraform(directory, { endpoint: listener.url, token });
  const exampleFolder = await provideExample(directory);
  listener.serve(https?.serve(server) ?? server.handle);

  const { sandbox } = engine;
  console.log(greeting({ publicUrl, token, example, exampleFolder, directory, sandbox, protections }));
  await untilAborted(stopping);
  const timeoutMs = settings.SLESS_DRAIN_TIMEOUT;
  // `npm start` repeats the first Ctrl-C, so only a later one counts.
  const notice = setTimeout(() => {
    console.log(`Waiting up to ${timeoutMs / 1000} s for the calls under way. Press Ctrl-C to cut them off.`);
    process.once("SIGINT", () => void history.flush().finally(() => process.exit(130)));
  }, 1000);
  await drain(server, [listener, tlsListener ?? []].flat(), { delayMs: 0, timeoutMs });
  clearTimeout(notice);
}

function refuseIfUnsafe(
  sandbox: SandboxStatus,
  { network }: Protections,
  { exempt }: NetworkPolicy,
  host: string,
): void {
  if (!sandbox.active && !isLoopback(host)) {
    throw new Problem(
      "forbidden",
      `Without a sandbox (${sandbox.reason}) sless listens on loopback only, not on ${host}.`,
    );
  }
  // By default the first tenant's code can still run, and the greeting warns about the others'.
  if (network.state === "blocked" && !exempt)
    throw new Problem("unavailable", `${network.message} ${network.remedy}`);
}

function withMachineDefaults(given: Settings, host: string): Settings {
  const isLocal = !isServedBeyondLoopback(host, given);
  return {
    ...given,
    SLESS_ROOT_TENANT: given.SLESS_ROOT_TENANT ?? FIRST_TENANT,
    // Browsers and curl resolve every name under `localhost` to loopback by themselves.
    SLESS_APPS_DOMAIN: given.SLESS_APPS_DOMAIN ?? (isLocal ? "localhost" : undefined),
  };
}
