// Who may do what in a tenant's namespace. The ClusterRoles are those of the Helm chart.
import { AUTH_SECRET } from "#backends/fission/cluster/installation.ts";
import { kindOf, Secrets } from "#store/core-kinds.ts";
import type { ApiObject, ObjectKey, ObjectStore } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import { converge, platformMade } from "./converge.ts";

interface RoleBinding extends ApiObject {
  roleRef: { apiGroup: string; kind: "ClusterRole"; name: string };
  subjects: (ObjectKey & { kind: "ServiceAccount" })[];
}

const RBAC = "rbac.authorization.k8s.io";
export const RoleBindings = kindOf<RoleBinding>(`${RBAC}/v1`, "RoleBinding");
export const ServiceAccounts = kindOf("v1", "ServiceAccount");

/** For the accounts that a tenant's own pods run as. */
const podRoles = { "sless-fission-fetcher": "fission-fetcher", "sless-fission-builder": "fission-builder" };

/** For Fission's components, each of which has the account `fission-<component>`. */
const componentRoles = {
  "sless-fission-objects": [
    "buildermgr",
    "canaryconfig",
    "executor",
    "kafka",
    "keda",
    "kubewatcher",
    "mcp",
    "router",
    "timer",
  ],
  "sless-fission-reader": ["preupgrade", "storagesvc"],
  "sless-fission-workloads": ["buildermgr", "executor", "kafka", "keda"],
  "sless-fission-observer": ["canaryconfig", "fluentbit", "kubewatcher"],
  "sless-fission-router": ["router"],
};

/** The chart names the operator's account after the server's. */
export function operatorAccountOf(server: ObjectKey): ObjectKey {
  return { namespace: server.namespace, name: `${server.name}-operator` };
}

/** The server and the operator have no rights in a namespace until the server creates these bindings. */
export async function admitPlatform(store: ObjectStore, namespace: string, server: ObjectKey): Promise<void> {
  await converge(
    store,
    RoleBindings,
    bindingOf(namespace, "sless-tenant-operator", [operatorAccountOf(server)]),
  );
  await converge(store, RoleBindings, bindingOf(namespace, "sless-tenant-manager", [server]));
}

/** Creates the accounts and bindings that Fission's chart would create for a listed namespace. */
export async function admitFission(
  store: ObjectStore,
  namespace: string,
  fissionNamespace: string,
): Promise<void> {
  for (const [role, name] of Object.entries(podRoles)) {
    await ensure(store, ServiceAccounts, { metadata: platformMade(namespace, name) });
    await converge(store, RoleBindings, bindingOf(namespace, role, [{ namespace, name }]));
  }
  for (const [role, components] of Object.entries(componentRoles)) {
    const accounts = components.map((component) => ({
      namespace: fissionNamespace,
      name: `fission-${component}`,
    }));
    await converge(store, RoleBindings, bindingOf(namespace, role, accounts));
  }
  // Fission 1.23 and later sign their internal calls, and a pod can mount a Secret of its own namespace only.
  const master = await store.get(Secrets, { namespace: fissionNamespace, name: AUTH_SECRET });
  if (master)
    await converge(store, Secrets, { metadata: platformMade(namespace, AUTH_SECRET), data: master.data });
}

function bindingOf(namespace: string, role: string, accounts: ObjectKey[]): RoleBinding {
  return {
    metadata: platformMade(namespace, role),
    roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
    subjects: accounts.map((account) => ({ kind: "ServiceAccount", ...account })),
  };
}
