import { createApi, isApiPath } from "#api/app.ts";
import type { Services } from "#api/services.ts";
import { Deployer } from "#fission/deploy/deployer.ts";
import { Janitor } from "#fission/deploy/janitor.ts";
import { Functions } from "#fission/objects/kinds.ts";
import { Gateway } from "#gateway/gateway.ts";
import type { Invoker } from "#gateway/invoker.ts";
import { Throttle } from "#gateway/throttle.ts";
import type { LeaderWork } from "#objects/lease-lock.ts";
import type { ObjectKey } from "#objects/store.ts";
import { OperatorClaims } from "#operator/claims.ts";
import { Desk } from "#operator/desk/desk.ts";
import { slessKinds } from "#operator/objects.ts";
import { MB } from "#support/bodies.ts";
import { Admission } from "#tenancy/admission.ts";
import { Authenticator, type TokenVerifier } from "#tenancy/authenticator.ts";
import { CountLimits } from "#tenancy/count-limits.ts";
import { Showcase } from "#tenancy/functions/showcase.ts";
import { Workbench } from "#tenancy/functions/workbench.ts";
import { admitSettings } from "#tenancy/policy.ts";
import { startReapers } from "#tenancy/reapers/index.ts";
import { TenantStore } from "#tenancy/tenant-store.ts";
import { consoleDirectory, VERSION } from "./assets.ts";
import { type Calling, startCalling } from "./calling.ts";
import type { Process } from "./estate.ts";
import type { RequestHandler } from "./listener.ts";
import type { Metrics } from "./metrics.ts";
import { belongingsOf, type DeployingPorts, refuseUploads, siteOf, urlsOf } from "./operating.ts";
import { reviewOf } from "./review.ts";
import { policyOf } from "./settings.ts";

/** The ports on which one machine and a cluster differ. */
export interface Ports
  extends DeployingPorts,
    Pick<Services, "collectLogs" | "languageStatus" | "idleKinds" | "queueTypes" | "isReady"> {
  verifier: TokenVerifier;
  diagnose?(fn: ObjectKey): Promise<string | undefined>;
  /** Runs the work only while this replica leads. */
  lead?(work: LeaderWork): Promise<void>;
}

export interface Platform {
  handle: RequestHandler;
  metrics: Metrics;
  deployer: Deployer;
  invoker: Invoker;
  recordCall: Calling["recordCall"];
  /** Resolves after the signal aborts, once the background work has ended. */
  stopped: Promise<void>;
}

/** Wires the service together: everything above the ports. It runs until the signal aborts. */
export async function startPlatform(ports: Ports, process: Process): Promise<Platform> {
  const { store, lock, names, tenants, archives, history, publicUrl } = ports;
  const { settings, signal, log } = process;
  const policy = policyOf(settings);
  const bodyLimit = { bytes: settings.SLESS_MAX_BODY_MB * MB, setting: "SLESS_MAX_BODY_MB" };
  const authenticator = new Authenticator(ports.verifier, names, { testMode: settings.FISSION_TEST_MODE });
  if (settings.FISSION_TEST_MODE)
    log.warn({}, "FISSION_TEST_MODE IS ON: ANYONE CAN ACT AS ANY TENANT, WITH NO TOKEN");
  const { invoker, recordCall, catalogue, metrics, functions, directory } = await startCalling(
    ports,
    process,
  );

  const belongings = belongingsOf(ports, settings);
  const claims = new OperatorClaims(store, catalogue, belongings);

  const limits = new CountLimits(store, claims, (namespace) => tenants.quotaOf(namespace).functions);
  const admitNew = (key: ObjectKey): Promise<void> => limits.admit(Functions, key);
  const admission = new Admission(store, archives, policy, claims);
  const storeOf = (namespace: string): TenantStore =>
    new TenantStore(namespace, { store, admission, lock, limits });
  const site = { ...siteOf(ports, settings), admitNew, claims };
  const deployer = new Deployer(site);

  const desk = new Desk({
    ...{ store, lock, catalogue, belongings },
    urlOf: urlsOf(publicUrl),
    gatekeeper: {
      admitSizes: (asked) => admitSettings(asked, policy),
      // Without uploads there is no operator, so an object would neither run nor ever be deleted.
      admitFunctionName: ports.uploads ? (key) => limits.admitClaim(key) : refuseUploads,
      admitOneMore: ports.uploads ? (kind, key) => limits.admit(kind, key) : refuseUploads,
      routesIn: (namespace) => admission.routesIn(namespace),
    },
  });

  const janitor = new Janitor({
    deployer,
    functions,
    isOurs: (namespace) => tenants.get(namespace) !== undefined,
    signal,
    log,
  });
  await janitor.recoverAll();
  const { stopped } = startReapers({
    ...{ store, tenants, lock, history, desk, signal, log },
    deployer: janitor,
    workloadKinds: slessKinds,
    lead: ports.lead,
    removePods: ports.removePods,
    intervalMs: settings.REAPER_INTERVAL,
    namespaceTtlDays: settings.NAMESPACE_TTL_DAYS,
  });

  const rootNamespace = settings.SLESS_ROOT_TENANT && names.namespaceNamedBy(settings.SLESS_ROOT_TENANT);
  const gateway = new Gateway({
    uploads: new Throttle({ rate: 0, concurrency: settings.SLESS_CONCURRENCY_LIMIT }),
    directory,
    runner: invoker,
    names,
    authenticator,
    rootNamespace,
    bodyLimit,
    log,
  });
  const review = reviewOf(settings, names, log);
  const api = createApi({
    ...ports,
    review,
    ...{ authenticator, policy, admission, storeOf, log },
    functions: deployer,
    showcase: new Showcase(site, { publicUrl, maxInlineBytes: policy.maxInlineBytes }),
    desk,
    workbench: new Workbench({ deployer, storeOf, policy, review, publicUrl, signal, log }),
    trial: {
      site,
      invoker,
      bodyLimit,
      publicUrl,
      diagnose: ports.diagnose,
      timeoutMs: settings.FISSION_INVOKE_TIMEOUT,
    },
    version: VERSION,
    consoleDirectory,
  });

  const handle: RequestHandler = (request, url, clientAddress) =>
    isApiPath(url.pathname) ? api.fetch(request) : gateway.handle(request, url, clientAddress);
  return { handle, metrics, deployer, invoker, recordCall, stopped };
}
