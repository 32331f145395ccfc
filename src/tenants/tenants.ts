import type { Tenant } from "#auth/tenant.ts";
import type { QueueKey } from "#queue/names.ts";
import { Namespaces } from "#store/core-kinds.ts";
import { annotations, labels } from "#store/labels.ts";
import type { ApiObject, Kind, Labels } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import type { Lock } from "#support/async.ts";
import { memoize } from "#support/memoize.ts";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { unlessEmpty, withoutNullish } from "#support/records.ts";
import { sha256Hex } from "#support/sha256.ts";
import { validated } from "#support/validation.ts";
import { type Adoption, adoptionIn } from "./adoption/record.ts";
import type { ClusterProvisioner } from "./provisioning/cluster-provisioner.ts";
import { awaitDeploys, deleteContents, tenantKinds } from "./provisioning/contents.ts";
import { queueNamesOn, TenantQueues } from "./provisioning/tenant-queues.ts";
import {
  isLeaving,
  namespaceFor,
  namespaceKey,
  provisionedWith,
  recordOf,
  type TenantRecord,
} from "./provisioning/tenant-record.ts";
import { TenantRepository, type TenantRepositoryOptions } from "./provisioning/tenant-repository.ts";
import { type Quota, quotaChanges, quotaWith } from "./quota.ts";

export type { Quota, TenantRecord };

export interface TenantsOptions extends TenantRepositoryOptions {
  /** The lock key is the tenant's namespace, so do not call a method while holding that key. */
  lock: Lock;
  defaults: Quota;
  /** A single-machine installation has no provisioner. */
  provisioner?: ClusterProvisioner;
  /** What tenants store besides Fission's objects, Secrets and ConfigMaps. Their finalizers may take the lock. */
  moreKinds?: Kind[];
  /** Deletes a queue of a tenant that is being removed. */
  eraseQueue?(queue: QueueKey): Promise<void>;
  /** Deletes the API keys of a tenant that is being removed. */
  eraseKeys?(namespace: string): Promise<void>;
  /** Deletes the uploads of a tenant that is being removed, in case no operator is running to do so. */
  eraseUploads?(namespace: string): Promise<void>;
}

/** This is memoized because every function call reads its tenant's record. */
const knownRecordOf = memoize(recordOf);

const HOUR_MS = 3_600_000;
const RETRY_ACTIVITY_MS = 60_000;

/** The tenants of an installation. Each one's record is its Namespace. */
export class Tenants {
  readonly queues: TenantQueues;
  readonly #ensuring = new Map<string, Promise<void>>();
  readonly #checkedAt = new Map<string, number>();
  #activityPausedUntil = 0;

  private constructor(
    private readonly repository: TenantRepository,
    private readonly options: TenantsOptions,
  ) {
    this.queues = new TenantQueues(repository, options.lock);
  }

  static async start(options: TenantsOptions): Promise<Tenants> {
    return new Tenants(await TenantRepository.start(options), options);
  }

  /** Runs on every authenticated request. It does not read the store for a tenant active in the last hour. */
  async ensure(tenant: Tenant): Promise<void> {
    const { namespace } = tenant;
    const known = this.repository.known(namespace);
    if (known) refuseIfClosed(known);
    const isProvisioned = known !== undefined && provisionedWith(known) !== undefined;
    if (isProvisioned && !this.#isActivityDue(known)) return;

    try {
      await this.#ensuring.getOrInsertComputed(namespace, () =>
        this.options.lock
          .run(namespace, () => this.#ensureStored(tenant))
          .finally(() => this.#ensuring.delete(namespace)),
      );
    } catch (err) {
      if (!isProvisioned || err instanceof TenantClosed) throw err;
      this.#activityPausedUntil = Date.now() + RETRY_ACTIVITY_MS;
      this.options.log.warn({ err, namespace }, "Could not note a tenant's activity");
    }
  }

  /** Unlike `get`, this also finds a tenant that another replica has just created. */
  async exists(namespace: string): Promise<boolean> {
    return (this.repository.known(namespace) ?? (await this.repository.read(namespace))) !== undefined;
  }

  get(namespace: string): TenantRecord | undefined {
    const known = this.repository.known(namespace);
    return known && !isLeaving(known) ? knownRecordOf(known) : undefined;
  }

  isSuspended(namespace: string): boolean {
    return this.get(namespace)?.suspended ?? false;
  }

  list(): TenantRecord[] {
    const present = this.repository.all().filter((object) => !isLeaving(object));
    return present.map(recordOf).sort((a, b) => a.namespace.localeCompare(b.namespace));
  }

  /** Calls back whenever a record may have changed. */
  onChange(listener: (namespace: string) => void): void {
    this.repository.onChange(listener);
  }

  adoptionOf(namespace: string): Adoption | undefined {
    const known = this.repository.known(namespace);
    return known && adoptionIn(known);
  }

  /** Annotates and labels a Namespace that an earlier tool created, and provisions it. */
  adopt(
    namespace: string,
    newAnnotations: Record<string, string | undefined>,
    newLabels: Labels,
  ): Promise<void> {
    return this.options.lock.run(namespace, async () =>
      this.#provision(await this.repository.annotate(namespace, newAnnotations, newLabels)),
    );
  }

  quotaOf(namespace: string): Quota {
    return quotaWith(this.options.defaults, this.get(namespace)?.quota ?? {});
  }

  async setQuota(namespace: string, changes: Partial<Quota> | "reset"): Promise<void> {
    const { lock, provisioner } = this.options;
    const asked = changes === "reset" ? undefined : withoutNullish(validated(quotaChanges, changes));
    await lock.run(namespace, async () => {
      const { quota } = recordOf(await this.repository.readExisting(namespace));
      const resolveQuota = (edits: Partial<Quota>): Promise<Quota> =>
        this.#saveQuota(namespace, asked ? { ...quota, ...edits, ...asked } : {});
      await (provisioner ? provisioner.applyQuota(namespace, resolveQuota) : resolveQuota({}));
    });
  }

  suspend(namespace: string): Promise<void> {
    return this.#annotate(namespace, { [annotations.suspended]: "true" });
  }

  /** Resuming counts as activity, because a suspended tenant cannot be active. */
  resume(namespace: string): Promise<void> {
    const now = new Date().toISOString();
    return this.#annotate(namespace, { [annotations.suspended]: undefined, [annotations.lastActiveAt]: now });
  }

  /** Deletes the tenant and all its objects. Its next request creates it again. */
  async remove(namespace: string): Promise<void> {
    await this.removeIf(namespace, async () => true);
  }

  /** Returns whether the tenant was removed. `isUnwanted` gets the stored record, under the tenant's lock. */
  async removeIf(namespace: string, isUnwanted: (stored: ApiObject) => Promise<boolean>): Promise<boolean> {
    const { store, lock, provisioner, eraseQueue, eraseKeys, eraseUploads, moreKinds = [] } = this.options;
    const leaving = await lock.run(namespace, async () => {
      if (!(await isUnwanted(await this.repository.readExisting(namespace)))) return undefined;
      return this.repository.annotate(namespace, { [annotations.removing]: "true" });
    });
    if (!leaving) return false;

    await deleteContents(store, namespace, moreKinds);
    await awaitDeploys(store, lock, namespace);
    await lock.run(namespace, async () => {
      // Another process may have finished meanwhile, and the tenant may even be back.
      if ((await this.repository.read(namespace))?.metadata.uid !== leaving.metadata.uid) return;
      await deleteContents(store, namespace, tenantKinds);
      await provisioner?.unregister(namespace);
      for (const name of queueNamesOn(leaving)) await eraseQueue?.({ namespace, name });
      await eraseKeys?.(namespace);
      await eraseUploads?.(namespace);
      await this.repository.delete(leaving);
    });
    this.#checkedAt.delete(namespace);
    return true;
  }

  /** The namespaces whose removal has begun and not ended. */
  leaving(): string[] {
    const begun = this.repository
      .all()
      .filter((object) => isLeaving(object) && !object.metadata.deletionTimestamp);
    return begun.map(({ metadata }) => metadata.name);
  }

  /** Returns the namespaces that are partly provisioned, outdated, wrongly registered, or not checked this hour. */
  async dueForRepair(): Promise<string[]> {
    const { provisioner, names } = this.options;
    if (!provisioner) return [];
    const present = this.repository.all().filter((object) => !isLeaving(object));
    const revision = await provisioner.revision();
    const misregistered = await provisioner.misregistered(present.map(({ metadata }) => metadata.name));
    const ours = misregistered.filter(
      (namespace) =>
        names.namespaceMeantBy(namespace) === namespace ||
        (names.idIn(namespace) && !this.repository.exists(namespace)),
    );
    const stale = present.filter(
      (object) =>
        provisionedWith(object) !== this.#digestOf(revision, recordOf(object).quota) ||
        Date.now() - (this.#checkedAt.get(object.metadata.name) ?? 0) >= HOUR_MS,
    );
    return [...new Set([...ours, ...stale.map(({ metadata }) => metadata.name)])];
  }

  /** Provisions the tenant again, which restores anything that is missing. */
  repair(namespace: string): Promise<void> {
    const { store, lock, provisioner, names } = this.options;
    return lock.run(namespace, async () => {
      const stored = await store.get(Namespaces, namespaceKey(namespace));
      // The Namespace was deleted by hand. If it stayed on Fission's list, it would stall Fission's next start.
      if (!stored) await provisioner?.unregister(namespace);
      else if (names.isTenants(stored) && !isLeaving(stored)) await this.#provision(stored);
    });
  }

  /** Does the same for the namespace in which all tenants' builds run, if there is one. */
  async repairBuildNamespace(): Promise<void> {
    await this.options.provisioner?.provisionBuilds();
  }

  async #ensureStored(tenant: Tenant): Promise<void> {
    const { namespace, id, sub } = tenant;
    const stored = await ensure(this.options.store, Namespaces, namespaceFor(tenant));
    refuseIfClosed(stored);
    // A namespace that someone else created becomes the tenant's, but is never reaped.
    if (!stored.metadata.labels?.[labels.tenant] || isActivityOld(stored)) {
      const newAnnotations = {
        [annotations.subject]: sub,
        [annotations.lastActiveAt]: new Date().toISOString(),
      };
      await this.repository.annotate(namespace, newAnnotations, { [labels.tenant]: id });
    }
    if (!provisionedWith(stored)) await this.#provision(stored);
  }

  async #provision(stored: ApiObject): Promise<void> {
    const { namespace, quota } = recordOf(stored);
    let own = quota;
    // An adopted namespace's first quota is the earlier tool's default, so it is not kept as an edit.
    const isInherited = adoptionIn(stored) !== undefined && !provisionedWith(stored);
    const revision = await this.options.provisioner?.provision(namespace, async (edits) => {
      if (isInherited || Object.keys(edits).length === 0) return quotaWith(this.options.defaults, own);
      own = { ...own, ...edits };
      return this.#saveQuota(namespace, own);
    });
    const digest = this.#digestOf(revision, own);
    if (digest !== provisionedWith(stored))
      await this.repository.annotate(namespace, { [annotations.provisioned]: digest });
    this.#checkedAt.set(namespace, Date.now());
  }

  async #saveQuota(namespace: string, own: Partial<Quota>): Promise<Quota> {
    const text = JSON.stringify(unlessEmpty(own));
    await this.repository.annotate(namespace, { [annotations.quota]: text });
    return quotaWith(this.options.defaults, own);
  }

  #annotate(namespace: string, newAnnotations: Record<string, string | undefined>): Promise<void> {
    return this.options.lock.run(namespace, async () => {
      await this.repository.readExisting(namespace);
      await this.repository.annotate(namespace, newAnnotations);
    });
  }

  #digestOf(revision: string | undefined, own: Partial<Quota>): string {
    return sha256Hex(JSON.stringify([revision, quotaWith(this.options.defaults, own)])).slice(0, 16);
  }

  #isActivityDue(known: ApiObject): boolean {
    return isActivityOld(known) && Date.now() >= this.#activityPausedUntil;
  }
}

/** Thrown when a tenant is suspended or being deleted, as opposed to an internal failure. */
class TenantClosed extends Problem {}

function refuseIfClosed(object: ApiObject): void {
  const { namespace, suspended } = recordOf(object);
  if (isLeaving(object)) {
    throw new TenantClosed("unavailable", say("tenant_being_deleted", { namespace }));
  }
  if (suspended) throw new TenantClosed("forbidden", say("account_suspended"));
}

/** An adopted tenant's subject is not known until its first request. */
function isActivityOld(object: ApiObject): boolean {
  const { sub, lastActiveAt } = recordOf(object);
  return sub === undefined || Date.now() - Date.parse(lastActiveAt) >= HOUR_MS;
}
