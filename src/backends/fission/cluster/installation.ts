import {
  type Deployment,
  Deployments,
  kindOf,
  type Secret,
  Secrets,
  type Service,
  Services,
} from "#store/core-kinds.ts";
import type { ApiObject, Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { ignoring } from "#support/problem.ts";

export interface FissionTenant extends ApiObject {
  spec: { namespace: string };
  status?: { conditions?: { type: string; status: string; message?: string }[] };
}

export const FissionTenants = kindOf<FissionTenant>("fission.io/v1", "FissionTenant");

export const AUTH_SECRET = "fission-internal-auth";
export const NAMESPACES_VARIABLE = "FISSION_RESOURCE_NAMESPACES";

/** Fission watches a list read at start (static), the namespaces of FissionTenants (dynamic), or all (cluster). */
export type Tenancy = "static" | "dynamic" | "cluster";

export function variableOf(deployment: Deployment, name: string): string | undefined {
  return deployment.spec.template.spec.containers
    .flatMap(({ env }) => env ?? [])
    .find((entry) => entry.name === name)?.value;
}

export function listedNamespaces(deployment: Deployment): string[] {
  return (variableOf(deployment, NAMESPACES_VARIABLE) || "default").split(",").map((name) => name.trim());
}

/**
 * Detects the features of a cluster's Fission from its objects, not from a version number. A forbidden read
 * counts as unknown, because most users have rights in their own namespace only.
 */
export class Installation {
  constructor(
    private readonly store: ObjectStore,
    readonly namespace: string,
  ) {}

  service(name: string): Promise<Service | undefined> {
    return this.#peek(Services, { namespace: this.namespace, name });
  }

  executor(): Promise<Deployment | undefined> {
    return this.#peek(Deployments, { namespace: this.namespace, name: "executor" });
  }

  async tenancy(): Promise<Tenancy> {
    const executor = await this.executor();
    const mode = executor && variableOf(executor, "FISSION_TENANCY_MODE");
    return mode === "dynamic" || mode === "cluster" ? mode : "static";
  }

  /** The master key of Fission 1.23 and later, of which each listed namespace has a copy. */
  async masterKey(namespace: string): Promise<Uint8Array | undefined> {
    const secret: Secret | undefined =
      (await this.#peek(Secrets, { namespace: this.namespace, name: AUTH_SECRET })) ??
      (await this.#peek(Secrets, { namespace, name: AUTH_SECRET }));
    return secret?.data?.secret ? Buffer.from(secret.data.secret, "base64") : undefined;
  }

  /** Returns the reason and the fix if Fission is known to ignore this namespace. */
  async whyIgnored(namespace: string): Promise<string | undefined> {
    const [executor, tenancy] = await Promise.all([this.executor(), this.tenancy()]);
    if (!executor || tenancy === "cluster" || listedNamespaces(executor).includes(namespace))
      return undefined;
    const ignored = `Fission does not watch the namespace ${namespace}, so nothing in it would build or run.`;
    if (tenancy === "static") {
      const watched = listedNamespaces(executor).slice(0, 10).join(", ");
      return `${ignored} Add it to the Helm value additionalFissionNamespaces, or use one that is watched: ${watched}.`;
    }
    const tenants = await this.store.list(FissionTenants).catch(ignoring("forbidden"));
    if (!tenants || tenants.items.some(({ spec }) => spec.namespace === namespace)) return undefined;
    return `${ignored} Run: kubectl label namespace ${namespace} fission.io/enabled=true`;
  }

  /** A platform allows for this fault, as `function-generation.ts` tells, but a provider alone cannot. */
  async whyPodsFillUp(namespace: string): Promise<string | undefined> {
    const [executor, tenancy] = await Promise.all([this.executor(), this.tenancy()]);
    if (!executor || tenancy !== "dynamic" || listedNamespaces(executor).includes(namespace))
      return undefined;
    return `In a dynamic tenant's namespace, Fission v1.27.0 goes on counting the calls that a pooled pod has answered, and refuses all once there are 1,000. Add ${namespace} to its Helm value additionalFissionNamespaces, or keep the function always on.`;
  }

  #peek<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    return this.store.get(kind, key).catch(ignoring("forbidden"));
  }
}
