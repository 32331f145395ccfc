import { createApi, isApiPath } from "#api/app.ts";
import { FunctionCommands } from "#api/console/function-commands.ts";
import { FunctionQueries } from "#api/console/function-queries.ts";
import { TriggerService } from "#api/console/trigger-service.ts";
import type { Services } from "#api/services.ts";
import { ResourceService } from "#api/v1/resource-service.ts";
import type { TokenVerifier } from "#auth/authenticator.ts";
import { FissionPlainFunctions } from "#backends/fission/plain-functions.ts";
import { FissionTriggerSource } from "#backends/fission/trigger-source.ts";
import { PodsTriggerSource } from "#backends/pods/trigger-source.ts";
import { ResourceDeclarations } from "#controller/declarations.ts";
import { slessKinds } from "#controller/objects.ts";
import { ResourceTriggerSource } from "#controller/trigger-source.ts";
import { Janitor } from "#functions/janitor.ts";
import { FunctionService } from "#functions/service.ts";
import type { TriggerSource } from "#functions/trigger-source.ts";
import type { GatewayOptions } from "#gateway/gateway.ts";
import type { Hosts } from "#gateway/hosts.ts";
import { Deployments } from "#store/core-kinds.ts";
import type { LeaderWork } from "#store/lease-lock.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { Admission } from "#tenants/admission.ts";
import { CountLimits } from "#tenants/count-limits.ts";
import { admitSettings } from "#tenants/policy.ts";
import { startReapers } from "#tenants/reapers/index.ts";
import { tenantPrefixing } from "#tenants/tenant-prefixing.ts";
import { tenantStore } from "#tenants/tenant-store.ts";
import { consoleDirectory, VERSION } from "./assets.ts";
import { reviewOf } from "./code-review.ts";
import { useCodeThread } from "./code-thread.ts";
import type { Draining } from "./drain.ts";
import { signInOf } from "./identity.ts";
import type { RequestHandler } from "./listener.ts";
import { bodyLimitOf, policyOf } from "./settings.ts";
import type { Process } from "./stores.ts";
import { startAsyncConsumers } from "./wire-async.ts";
import { wireAuthentication } from "./wire-authentication.ts";
import { type GatewayPorts, wireGateway, wireHosts } from "./wire-gateway.ts";
import { type InvocationWiring, wireInvocation } from "./wire-invocation.ts";
import {
  type DeployingPorts,
  deployTargetOf,
  operatorsParts,
  refuseUploads,
  serviceOptionsOf,
} from "./wire-operator.ts";
import { wireRollouts } from "./wire-rollouts.ts";
import { runSchedules } from "./wire-schedules.ts";

/** The ports on which one machine and a cluster differ. */
export interface Ports
  extends DeployingPorts,
    GatewayPorts,
    Pick<Services, "collectLogs" | "languageStatus" | "idleKinds" | "queueTypes" | "isReady"> {
  verifier: TokenVerifier;
  diagnose?(fn: ObjectKey): Promise<string | undefined>;
  /** Runs the work only while this replica holds the Lease of that name. */
  leadAs?(name: string, work: LeaderWork): Promise<void>;
  /** Answers the administrator's commands, where those go through the server. */
  administration?: GatewayOptions["platform"];
}

export interface Server extends InvocationWiring, Draining {
  handle: RequestHandler;
  functions: FunctionService;
  hosts: Hosts;
  /** Resolves after the signal aborts, once the background work has ended. */
  stopped: Promise<void>;
}

/** Wires the service together: everything above the ports. It runs until the signal aborts. */
export async function createServer(ports: Ports, process: Process): Promise<Server> {
  const { store, lock, names, tenants, archives, history } = ports;
  const { settings, signal, log } = process;
  useCodeThread();
  const policy = { ...policyOf(settings), lacksQueues: !ports.queues };
  const bodyLimit = bodyLimitOf(settings);
  const wiring = await wireInvocation(ports, process);
  const { invoker, cache, index, asyncCalls, failures } = wiring;
  const authenticator = await wireAuthentication(ports, index, process);
  const { hosts, domains, reconcile } = await wireHosts(ports, wiring, process, (key) =>
    queries.require(key),
  );
  const appUrlOf = (key: ObjectKey): string | null => hosts.appUrlOf(key);

  const operators = operatorsParts(ports, settings);
  const { codeAndSecrets, urlOf } = operators;
  const declarations = new ResourceDeclarations(store, cache, codeAndSecrets);
  const limits = new CountLimits(
    store,
    ports.functionNames,
    (namespace) => tenants.quotaOf(namespace).functions,
  );
  const functions = new FunctionService({
    ...serviceOptionsOf(ports, settings, "other"),
    declarations,
    failures,
    admitNew: (key) => limits.admitFunction(key, { mayBeFissions: true }),
  });
  const admission = new Admission(store, archives, policy, { functions, declarations });
  const storeOf = (namespace: string): ObjectStore =>
    tenantStore(namespace, { store, admission, lock, limits });

  const resources = new ResourceService({
    ...{ store, lock, cache, codeAndSecrets, functions, urlOf, appUrlOf },
    checks: {
      admitSettings: (asked) => admitSettings(asked, policy),
      // Without uploads there is no operator, so an object would neither run nor ever be deleted.
      admitFunctionName: ports.uploads
        ? (key) => limits.admitFunction(key, { mayBeFissions: false })
        : refuseUploads,
      admitOneMore: ports.uploads ? (kind, key) => limits.admit(kind, key) : refuseUploads,
      admitRoute: (route) => functions.checkRoute(route),
    },
  });

  const janitor = new Janitor({
    functions,
    index,
    isOurs: (namespace) => tenants.get(namespace) !== undefined,
    signal,
    log,
  });
  await janitor.recoverAll(tenants.list().map(({ namespace }) => namespace));
  const { leadAs } = ports;
  const reapers = startReapers({
    ...{ store, tenants, lock, history, resources, signal, log },
    functions: janitor,
    workloadKinds: ports.pods ? [...slessKinds, Deployments] : slessKinds,
    lead: leadAs && ((work) => leadAs("sless-reapers", work)),
    removePods: ports.removePods,
    intervalMs: settings.REAPER_INTERVAL,
    namespaceTtlDays: settings.NAMESPACE_TTL_DAYS,
  });

  const rollouts = wireRollouts({
    ...{ ...ports, functions, index, signal, log },
    isSuspended: (namespace) => tenants.isSuspended(namespace),
  });
  const consumers = startAsyncConsumers(ports, { ...wiring, functions }, process);
  const reconciling = leadAs ? leadAs("sless-domains", reconcile) : reconcile(signal);
  const scheduling = runSchedules(ports, wiring, process);

  const review = reviewOf(settings, names, log);
  const plain = new FissionPlainFunctions(deployTargetOf(ports, settings), storeOf);
  const queries: FunctionQueries = new FunctionQueries({
    functions,
    plain,
    declarations,
    urlOf,
    appUrlOf,
    maxInlineBytes: policy.maxInlineBytes,
  });
  const api = createApi({
    ...ports,
    ...{
      authenticator,
      policy,
      admission,
      review,
      storeOf,
      functions,
      declarations,
      rollouts,
      queries,
      resources,
      domains,
      hosts,
      asyncCalls,
      signal,
      log,
    },
    commands: new FunctionCommands({ functions, plain, queries, policy, review, signal, log }),
    triggers: new TriggerService({ sources: triggerSourcesOf(ports), resources, history, urlOf }),
    hasOperator: ports.uploads !== undefined,
    testInvocation: {
      functions,
      queries,
      invoker,
      index,
      asyncCalls,
      bodyLimit,
      diagnose: ports.diagnose,
      timeoutMs: settings.FISSION_INVOKE_TIMEOUT,
    },
    signIn: signInOf(settings),
    version: VERSION,
    consoleDirectory,
  });

  const { gateway, sockets } = wireGateway(ports, wiring, process, {
    hosts,
    authenticator,
    platform: (request, pathname) =>
      isApiPath(pathname) ? (ports.administration?.(request, pathname) ?? api.fetch(request)) : undefined,
  });
  return {
    ...{ ...wiring, functions, hosts },
    handle: (request, url, peer) => gateway.handle(request, url, peer),
    drainAsyncCalls: async (graceMs) => consumers?.drain(graceMs),
    closeSockets: () => sockets.closeAll(),
    stopped: Promise.all([reapers.stopped, scheduling, reconciling]).then(() => rollouts.idle()),
  };
}

function triggerSourcesOf({ store, pods, leadAs }: Ports): TriggerSource[] {
  return [
    new FissionTriggerSource({ store, prefixing: tenantPrefixing, isCluster: leadAs !== undefined }),
    ...(pods ? [new PodsTriggerSource(store)] : []),
    new ResourceTriggerSource(store),
  ];
}
