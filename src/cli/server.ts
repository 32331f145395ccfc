import { mkdirSync } from "node:fs";
import { diagnostician } from "#fission/cluster/diagnosis.ts";
import { endpointAt } from "#fission/cluster/endpoint.ts";
import { Installation } from "#fission/cluster/installation.ts";
import { InternalRouter, type InternalRouterOptions } from "#fission/cluster/internal-router.ts";
import { PodLogs } from "#fission/cluster/pod-logs.ts";
import { removePodsOf } from "#fission/cluster/pods.ts";
import { RouterLogin } from "#fission/cluster/router-login.ts";
import { Signer } from "#fission/cluster/signing.ts";
import { StorageService } from "#fission/cluster/storage.ts";
import { leadWhile } from "#objects/lease-lock.ts";
import { Problem } from "#support/problem.ts";
import type { TokenVerifier } from "#tenancy/authenticator.ts";
import { OwnedArchives } from "#tenancy/owned-archives.ts";
import { DataDirectory } from "./data-directory.ts";
import { openCluster, openHistory, type Process } from "./estate.ts";
import { outsideVerifiers } from "./identity.ts";
import { Listener } from "./listener.ts";
import { createLog } from "./logging.ts";
import { startPlatform } from "./platform.ts";
import { readSettings, type Settings } from "./settings.ts";
import { stopSignal, untilAborted } from "./signals.ts";

const METRICS_PORT = 9090;

/** The service on a cluster, with Fission running the functions. Any number of replicas may run. */
export async function server({ host }: { host: string }): Promise<void> {
  const settings = readSettings(process.env);
  const log = createLog(settings.SLESS_LOG_LEVEL);
  const stopping = stopSignal();
  const life = new AbortController();
  const self = { settings, log, signal: life.signal };
  const verifier = verifierOf(self);
  const listener = new Listener(host, settings.PORT);
  const metricsListener = new Listener(host, settings.SLESS_METRICS_PORT ?? METRICS_PORT);

  const history = await openHistory(settings.SLESS_DATABASE_URL ?? ownDatabase(self), self);
  const { client, leases, ...estate } = await openCluster(self);
  const { store } = estate;
  const installation = new Installation(store, settings.FISSION_SYSTEM_NAMESPACE);
  if ((await installation.tenancy()) === "static") {
    log.warn(
      {},
      "Without Fission's dynamic tenancy (1.27), one tenant's code can read another's archives, and each sign-up restarts Fission",
    );
  }
  if (!settings.SLESS_PUBLIC_URL)
    log.warn({}, `SLESS_PUBLIC_URL is not set, so the URLs given out start with ${listener.url}`);
  if (settings.SLESS_ROUTER_USERNAME)
    log.warn(
      {},
      "Fission passes the router's token on to functions, in place of their callers' Authorization",
    );
  const diagnose = diagnostician(store);
  const podLogs = new PodLogs({ client, store, log, append: (line) => history.append(line) });
  const storage = endpointAt(settings.FISSION_STORAGESVC_URL ?? serviceUrl("storagesvc", settings));

  const platform = await startPlatform(
    {
      ...{ ...estate, history, verifier, diagnose },
      archives: new OwnedArchives(new StorageService(storage, installation), store),
      runner: new InternalRouter({ ...(await routerOf(installation, settings)), diagnose }),
      publicUrl: settings.SLESS_PUBLIC_URL ?? listener.url,
      idleKinds: [],
      isReady: () => !stopping.aborted,
      removePods: (fn) => removePodsOf(store, fn),
      afterCall: (fn) => podLogs.noteCall(fn),
      collectLogs: (fn) => podLogs.collect(fn),
      lead: (work) => leadWhile(store, { ...leases, name: "sless-reapers", signal: life.signal }, work),
    },
    self,
  );
  listener.serve(platform.handle);
  metricsListener.serve(platform.metrics.handle);
  log.info({ url: listener.url, metrics: `${metricsListener.url}/metrics` }, "Listening");

  await untilAborted(stopping);
  log.info({}, "Draining");
  await listener.drain(settings.SLESS_DRAIN_DELAY);
  await listener.close(settings.SLESS_DRAIN_TIMEOUT);
  life.abort();
  await platform.stopped;
  await history.close();
}

/** With no way to check a token, nobody gets in. */
function verifierOf(self: Process): TokenVerifier {
  const [verifier] = outsideVerifiers(self);
  if (verifier) return verifier;
  if (!self.settings.FISSION_TEST_MODE)
    throw new Problem("invalid", "Set SLESS_JWKS_URL or NUBES_ENDPOINT, so that tokens can be checked.");
  return {
    recognises: () => false,
    verify: () =>
      Promise.reject(new Problem("unauthorized", "This server checks no tokens. Send X-Test-Sub.")),
  };
}

function ownDatabase({ log }: Process): string {
  const directory = new DataDirectory(undefined);
  mkdirSync(directory.path, { recursive: true, mode: 0o700 });
  log.warn(
    { path: directory.file("history.db") },
    "SLESS_DATABASE_URL is not set, so history and usage are this replica's alone",
  );
  return directory.file("history.db");
}

function serviceUrl(name: string, settings: Settings): string {
  return `http://${name}.${settings.FISSION_SYSTEM_NAMESPACE}.svc.cluster.local`;
}

async function routerOf(
  installation: Installation,
  settings: Settings,
): Promise<Omit<InternalRouterOptions, "diagnose">> {
  const { SLESS_ROUTER_USERNAME: username, SLESS_ROUTER_PASSWORD: password } = settings;
  const publicUrl = settings.FISSION_ROUTER_URL ?? serviceUrl("router", settings);
  const port = (await installation.service("router-internal"))?.spec.ports?.[0]?.port;
  const url =
    settings.FISSION_ROUTER_INTERNAL_URL ?? (port && `${serviceUrl("router-internal", settings)}:${port}`);
  const master = await installation.masterKey(installation.namespace);
  return {
    publicUrl,
    internal: url ? { url, signer: master && new Signer(master, "router-internal") } : undefined,
    login: username && password ? new RouterLogin(endpointAt(publicUrl), { username, password }) : undefined,
  };
}
