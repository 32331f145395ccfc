import { listedNamespaces, NAMESPACES_VARIABLE, variableOf } from "#backends/fission/cluster/installation.ts";
import { type Deployment, Deployments } from "#store/core-kinds.ts";
import type { ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { KeyedLock, pause, waitUntil } from "#support/async.ts";
import type { ClusterOptions, Registration } from "./registration.ts";

/** Whether each namespace is to be on the list. */
type Changes = Map<string, boolean>;

const ADOPT_VARIABLE = "ADOPT_EXISTING_RESOURCES";

/**
 * Registers namespaces under static tenancy, where Fission's components read their list at start. A change
 * restarts them all, so changes that arrive together or during a restart are batched.
 */
export class NamespaceList implements Registration {
  readonly #oneAtATime = new KeyedLock();
  #batch: { changes: Changes; done: Promise<void> } | undefined;

  constructor(
    private readonly store: ObjectStore,
    private readonly options: ClusterOptions,
  ) {}

  add(namespace: string): Promise<void> {
    return this.#change(namespace, true);
  }

  remove(namespace: string): Promise<void> {
    return this.#change(namespace, false);
  }

  async differences(namespaces: string[]): Promise<string[]> {
    const lists = (await this.#components()).map((component) => new Set(listedNamespaces(component)));
    const wanted = new Set(namespaces);
    return [...new Set(lists.flatMap((list) => [...list.symmetricDifference(wanted)]))];
  }

  async #change(namespace: string, listed: boolean): Promise<void> {
    const components = await this.#components();
    if (components.length === 0) {
      const fissionNamespace = this.options.settings.FISSION_SYSTEM_NAMESPACE;
      this.options.log.warn(
        { namespace, fissionNamespace },
        "Found no Deployment of Fission to tell of a namespace",
      );
    }
    if (!components.some((component) => isAffected(component, new Map([[namespace, listed]])))) return;
    this.#batch ??= this.#newBatch();
    this.#batch.changes.set(namespace, listed);
    await this.#batch.done;
  }

  #newBatch(): { changes: Changes; done: Promise<void> } {
    const { settings, signal } = this.options;
    const changes: Changes = new Map();
    const done = this.#oneAtATime.run("list", async () => {
      await pause(settings.SLESS_REGISTRATION_BATCH, signal);
      this.#batch = undefined;
      await this.#apply(changes);
    });
    return { changes, done };
  }

  async #apply(changes: Changes): Promise<void> {
    const { settings, signal, log } = this.options;
    // Each list is edited in place, so that other replicas' changes and the administrator's own entries stay.
    for (const { metadata } of (await this.#components()).filter((it) => isAffected(it, changes))) {
      await modify(this.store, Deployments, metadata, (component) => relist(component, changes));
    }
    let restarting: string[] = [];
    const hasRestarted = async (): Promise<boolean> => {
      restarting = (await this.#components())
        .filter((it) => !isRolledOut(it))
        .map(({ metadata }) => metadata.name);
      return restarting.length === 0;
    };
    // One broken component must not keep every new tenant out.
    if (!(await waitUntil(hasRestarted, settings.SLESS_REGISTRATION_TIMEOUT, signal)))
      log.warn({ restarting }, "Fission has not restarted with its new namespaces in time");
  }

  async #components(): Promise<Deployment[]> {
    const namespace = this.options.settings.FISSION_SYSTEM_NAMESPACE;
    const { items } = await this.store.list(Deployments, { namespace });
    return items.filter((deployment) => variableOf(deployment, NAMESPACES_VARIABLE) !== undefined);
  }
}

function isAffected(component: Deployment, changes: Changes): boolean {
  const list = listedNamespaces(component);
  return [...changes].some(([namespace, listed]) => list.includes(namespace) !== listed);
}

function relist(component: Deployment, changes: Changes): void {
  const wanted = new Set([...listedNamespaces(component), ...changes.keys()]);
  const value = [...wanted].filter((namespace) => changes.get(namespace) !== false).join(",");
  for (const { env = [] } of component.spec.template.spec.containers) {
    const list = env.find(({ name }) => name === NAMESPACES_VARIABLE);
    if (!list) continue;
    list.value = value;
    if (component.metadata.name !== "executor") continue;
    // Otherwise the restarted executor deletes every tenant's Deployments.
    const adopt = env.find(({ name }) => name === ADOPT_VARIABLE);
    if (adopt) adopt.value = "true";
    else env.push({ name: ADOPT_VARIABLE, value: "true" });
  }
}

function isRolledOut({ metadata, spec, status = {} }: Deployment): boolean {
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status;
  return (
    observedGeneration >= (metadata.generation ?? 0) &&
    [replicas, updatedReplicas, availableReplicas].every((count) => count === (spec.replicas ?? 1))
  );
}
