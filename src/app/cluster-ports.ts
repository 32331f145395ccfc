// What the server and the operator both reach a cluster's Fission, history and uploads through.

import { mkdirSync } from "node:fs";
import { CapacityGate } from "#backends/fission/cluster/capacity-gate.ts";
import { crashExplainer, diagnostician } from "#backends/fission/cluster/diagnosis.ts";
import { endpointAt } from "#backends/fission/cluster/endpoint.ts";
import { Installation } from "#backends/fission/cluster/installation.ts";
import { InternalRouter, type InternalRouterOptions } from "#backends/fission/cluster/internal-router.ts";
import { PodLogs } from "#backends/fission/cluster/pod-logs.ts";
import { removePodsOf } from "#backends/fission/cluster/pods.ts";
import { RestartedPods } from "#backends/fission/cluster/restarted-pods.ts";
import { RouterLogin } from "#backends/fission/cluster/router-login.ts";
import { Signer } from "#backends/fission/cluster/signing.ts";
import { StorageService } from "#backends/fission/cluster/storage.ts";
import { type LeaderWork, leadWhile } from "#store/lease-lock.ts";
import type { ObjectStore } from "#store/store.ts";
import { OwnedArchives } from "#tenants/owned-archives.ts";
import { refuseIfRestoring } from "./backup/cluster/marker.ts";
import type { Ports } from "./create-server.ts";
import { DataDirectory } from "./data-directory.ts";
import type { Settings } from "./settings.ts";
import { openCluster, openHistory, type Process } from "./stores.ts";
import type { DeployingPorts } from "./wire-operator.ts";
import { ingressUrlOf, withPodsDriver } from "./wire-pods.ts";

export const METRICS_PORT = 9090;

export interface ClusterPorts
  extends DeployingPorts,
    Pick<Ports, "diagnose" | "collectLogs" | "languageStatus"> {
  installation: Installation;

  /** Runs the work whenever this replica holds the Lease of that name. */
  leadAs(name: string, work: LeaderWork): Promise<void>;
}

export async function openClusterPorts(self: Process, fallbackUrl: string): Promise<ClusterPorts> {
  const { settings, signal, log } = self;
  const hasPods = settings.SLESS_DRIVER === "pods";
  const publicUrl = settings.SLESS_PUBLIC_URL ?? (hasPods ? ingressUrlOf(settings) : fallbackUrl);
  const history = await openHistory(settings.SLESS_DATABASE_URL ?? ownDatabase(self), self);
  const { client, leases, ...stores } = await openCluster(self);
  const { store } = stores;
  await refuseIfRestoring(store, settings.SLESS_NAMESPACE);
  const installation = new Installation(store, settings.FISSION_SYSTEM_NAMESPACE);
  const diagnose = diagnostician(store);
  const podLogs = new PodLogs({ client, store, log, append: (line) => history.append(line) });
  const restartedPods = new RestartedPods({ store, signal, log });
  const storage = endpointAt(settings.FISSION_STORAGESVC_URL ?? serviceUrl("storagesvc", settings));
  const leadership = new Map<string, boolean>();
  const ports: ClusterPorts = {
    ...{ ...stores, history, installation, diagnose, publicUrl },
    internalUrl: settings.SLESS_INTERNAL_URL ?? publicUrl,
    archives: new OwnedArchives(new StorageService(storage, installation), store),
    runner: new CapacityGate(
      new InternalRouter({
        ...(await routerOf(installation, store, self)),
        diagnose,
        explainCrash: crashExplainer(store),
        onFailure: (fn) => restartedPods.noteFailure(fn),
      }),
      settings.SLESS_REPLICAS,
    ),
    removePods: (fn) => removePodsOf(store, fn),
    isCluster: true,
    hasDynamicTenancy: (await installation.tenancy()) === "dynamic",
    afterCall: (fn) => podLogs.noteCall(fn),
    collectLogs: (fn) => podLogs.collect(fn),
    leadership,
    leadAs(name, work) {
      leadership.set(name, false);
      return leadWhile(store, { ...leases, name, signal }, (term) => {
        leadership.set(name, true);
        return work(term).finally(() => leadership.set(name, false));
      });
    },
  };
  return hasPods ? withPodsDriver(ports, client, self) : ports;
}

function ownDatabase({ log }: Process): string {
  const directory = new DataDirectory(undefined);
  mkdirSync(directory.path, { recursive: true, mode: 0o700 });
  const path = directory.file("history.db");
  log.warn({ path }, "SLESS_DATABASE_URL is not set, so history and usage are this replica's alone");
  return path;
}

function serviceUrl(name: string, settings: Settings): string {
  return `http://${name}.${settings.FISSION_SYSTEM_NAMESPACE}.svc.cluster.local`;
}

async function routerOf(
  installation: Installation,
  store: ObjectStore,
  { settings, signal, log }: Process,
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
    keepAlive: {
      ...{ store, signal, log },
      executor: endpointAt(settings.FISSION_EXECUTOR_URL ?? serviceUrl("executor", settings)),
      signer: master && new Signer(master, "executor"),
    },
    login: username && password ? new RouterLogin(endpointAt(publicUrl), { username, password }) : undefined,
  };
}
