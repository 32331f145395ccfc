import { createApi, isApiPath } from "#api/app.ts";
import { Deployer } from "#fission/deploy/deployer.ts";
import { startJanitor } from "#fission/deploy/janitor.ts";
import { proberOf } from "#fission/deploy/site.ts";
import { Functions, HttpTriggers } from "#fission/objects/kinds.ts";
import type { FunctionRunner } from "#fission/runner.ts";
import { Directory } from "#gateway/directory.ts";
import { Gateway } from "#gateway/gateway.ts";
import { Mirror } from "#objects/mirror.ts";
import type { ObjectStore } from "#objects/store.ts";
import { KeyedLock } from "#support/async.ts";
import { MB } from "#support/bodies.ts";
import type { Log } from "#support/log.ts";
import { Admission, type TenantArchives } from "#tenancy/admission.ts";
import { Authenticator, type TokenVerifier } from "#tenancy/authenticator.ts";
import { tenantCodec } from "#tenancy/codec.ts";
import { TenantNames } from "#tenancy/tenant.ts";
import { TenantStore } from "#tenancy/tenant-store.ts";
import type { RequestHandler } from "./listener.ts";
import { policyOf, type Settings } from "./settings.ts";

/** The ports on which one machine and a cluster differ. */
export interface Ports {
  store: ObjectStore;
  archives: TenantArchives;
  runner: FunctionRunner;
  verifier: TokenVerifier;
  /** Kinds that are stored, but that nothing runs. */
  idleKinds: string[];
}

export interface PlatformOptions {
  settings: Settings;
  publicUrl: string;
  signal: AbortSignal;
  log: Log;
}

export interface Platform {
  handle: RequestHandler;
  deployer: Deployer;
  names: TenantNames;
}

/** Wires the service together: everything above the ports. It runs until the signal aborts. */
export async function startPlatform(
  ports: Ports,
  { settings, publicUrl, signal, log }: PlatformOptions,
): Promise<Platform> {
  const { store, archives, runner, verifier, idleKinds } = ports;
  const policy = policyOf(settings);
  const names = new TenantNames(settings.SLESS_NAMESPACE_PREFIX);
  const authenticator = new Authenticator(verifier, names, { testMode: settings.FISSION_TEST_MODE });
  if (settings.FISSION_TEST_MODE)
    log.warn({}, "FISSION_TEST_MODE IS ON: ANYONE CAN ACT AS ANY TENANT, WITH NO TOKEN");

  const lock = new KeyedLock();
  const admission = new Admission(store, archives, policy);
  const deployer = new Deployer({
    store,
    archives,
    lock,
    codec: tenantCodec,
    limits: policy.archiveLimits,
    prober: async () => proberOf(runner),
  });
  const [triggers, functions] = await Promise.all([
    Mirror.start(store, HttpTriggers, { signal, log }),
    Mirror.start(store, Functions, { signal, log }),
  ]);
  await (await startJanitor({ store, deployer, functions, signal, log })).idle();

  const gateway = new Gateway({
    directory: new Directory(triggers, functions, tenantCodec),
    rootNamespace: settings.SLESS_ROOT_TENANT && names.namespaceNamedBy(settings.SLESS_ROOT_TENANT),
    bodyLimit: { bytes: settings.SLESS_MAX_BODY_MB * MB, setting: "SLESS_MAX_BODY_MB" },
    runner,
    names,
    authenticator,
    log,
  });
  const api = createApi({
    functions: deployer,
    storeOf: ({ namespace }) => new TenantStore(namespace, { store, admission, lock }),
    authenticator,
    names,
    policy,
    admission,
    archives,
    publicUrl,
    idleKinds,
    log,
  });

  const handle: RequestHandler = (request, url, clientAddress) =>
    isApiPath(url.pathname) ? api.fetch(request) : gateway.handle(request, url, clientAddress);
  return { handle, deployer, names };
}
