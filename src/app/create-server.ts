import { createApi, isApiPath } from "#api/app.ts";
import { FunctionCommands } from "#api/console/function-commands.ts";
import { FunctionQueries } from "#api/console/function-queries.ts";
import type { Services } from "#api/services.ts";
import { ResourceService } from "#api/v1/resource-service.ts";
import { Authenticator, type TokenVerifier } from "#auth/authenticator.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { OperatorClaims } from "#controller/declarations.ts";
import { slessKinds } from "#controller/objects.ts";
import { Janitor } from "#functions/janitor.ts";
import { FunctionService } from "#functions/service.ts";
import { Gateway } from "#gateway/gateway.ts";
import type { Invoker } from "#invocation/invoker.ts";
import { Throttle } from "#invocation/throttle.ts";
import type { LeaderWork } from "#store/lease-lock.ts";
import type { ObjectKey } from "#store/store.ts";
import { MB } from "#support/bodies.ts";
import { Admission } from "#tenants/admission.ts";
import { CountLimits } from "#tenants/count-limits.ts";
import { admitSettings } from "#tenants/policy.ts";
import { startReapers } from "#tenants/reapers/index.ts";
import { TenantStore } from "#tenants/tenant-store.ts";
import { consoleDirectory, VERSION } from "./assets.ts";
import { reviewOf } from "./code-review.ts";
import type { RequestHandler } from "./listener.ts";
import type { Metrics } from "./metrics.ts";
import { policyOf } from "./settings.ts";
import type { Process } from "./stores.ts";
import { type InvocationWiring, wireInvocation } from "./wire-invocation.ts";
import {
  codeAndSecretsOf,
  type DeployingPorts,
  deployTargetOf,
  refuseUploads,
  urlsOf,
} from "./wire-operator.ts";

/** The ports on which one machine and a cluster differ. */
export interface Ports
  extends DeployingPorts,
    Pick<Services, "collectLogs" | "languageStatus" | "idleKinds" | "queueTypes" | "isReady"> {
  verifier: TokenVerifier;
  diagnose?(fn: ObjectKey): Promise<string | undefined>;
  /** Runs the work only while this replica leads. */
  lead?(work: LeaderWork): Promise<void>;
}

export interface Server {
  handle: RequestHandler;
  metrics: Metrics;
  deployer: FunctionService;
  invoker: Invoker;
  recordCall: InvocationWiring["recordCall"];
  /** Resolves after the signal aborts, once the background work has ended. */
  stopped: Promise<void>;
}

/** Wires the service together: everything above the ports. It runs until the signal aborts. */
export async function createServer(ports: Ports, process: Process): Promise<Server> {
  const { store, lock, names, tenants, archives, history, publicUrl } = ports;
  const { settings, signal, log } = process;
  const policy = policyOf(settings);
  const bodyLimit = { bytes: settings.SLESS_MAX_BODY_MB * MB, setting: "SLESS_MAX_BODY_MB" };
  const authenticator = new Authenticator(ports.verifier, names, { testMode: settings.FISSION_TEST_MODE });
  if (settings.FISSION_TEST_MODE)
    log.warn({}, "FISSION_TEST_MODE IS ON: ANYONE CAN ACT AS ANY TENANT, WITH NO TOKEN");
  const { invoker, recordCall, cache, metrics, functions, routes } = await wireInvocation(ports, process);

  const codeAndSecrets = codeAndSecretsOf(ports, settings);
  const claims = new OperatorClaims(store, cache, codeAndSecrets);

  const limits = new CountLimits(store, claims, (namespace) => tenants.quotaOf(namespace).functions);
  const admitNew = (key: ObjectKey): Promise<void> => limits.admit(Functions, key);
  const admission = new Admission(store, archives, policy, claims);
  const storeOf = (namespace: string): TenantStore =>
    new TenantStore(namespace, { store, admission, lock, limits });
  const site = { ...deployTargetOf(ports, settings), admitNew, claims };
  const deployer = new FunctionService(site);

  const resources = new ResourceService({
    ...{ store, lock, cache, codeAndSecrets },
    urlOf: urlsOf(publicUrl),
    checks: {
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
    ...{ store, tenants, lock, history, resources, signal, log },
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
    routes,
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
    queries: new FunctionQueries(site, { publicUrl, maxInlineBytes: policy.maxInlineBytes }),
    resources,
    commands: new FunctionCommands({ deployer, storeOf, policy, review, publicUrl, signal, log }),
    testInvocation: {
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
