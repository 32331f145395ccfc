import { isDeepStrictEqual } from "node:util";
import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import { checkRouteIsFree } from "#backends/fission/routes.ts";
import type { Bundle } from "#bundle/index.ts";
import type { CodeAndSecretStore, OwnerRef } from "#controller/code-and-secret-store.ts";
import { claimedForms } from "#controller/declarations.ts";
import { FINALIZER, type ResourceSpec } from "#controller/objects.ts";
import { type ResourceCache, routeTo } from "#controller/resource-cache.ts";
import { formatKey, type Kind, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { getExisting, modify, notFound } from "#store/writes.ts";
import type { Lock } from "#support/async.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { type PendingWrite, PendingWrites } from "./pending-writes.ts";
import type { Change, ResourceMapping, Stored, View } from "./resource-mapping.ts";
import { resourceMappings } from "./resource-mappings.ts";
import { Waiters } from "./waiters.ts";

type Variables = Record<string, string>;

/** What a tenant may ask for. Each refuses by throwing. */
export interface AdmissionChecks {
  admitSizes(asked: {
    memoryMb?: number;
    timeoutSec?: number;
    env?: Variables;
    secretEnv?: Variables;
    buildEnv?: Variables;
  }): void;
  /** These two are called under the namespace's lock. */
  admitFunctionName(key: ObjectKey): Promise<void>;
  admitOneMore(kind: Kind, key: ObjectKey): Promise<void>;
  /** The routes of the tenant's Fission objects, as it sees them. */
  routesIn(namespace: string): Promise<HttpTrigger[]>;
}

export interface ResourceServiceOptions {
  store: ObjectStore;
  lock: Lock;
  cache: ResourceCache;
  codeAndSecrets: CodeAndSecretStore;
  checks: AdmissionChecks;
  urlOf(fn: ObjectKey): string;
}

/** What a request brought. */
export interface WriteRequest {
  fields: unknown;
  code?: Bundle;
}

export interface WaitOptions {
  ms: number;
  signal: AbortSignal;
}

/** What a tenant does to the objects of the sless API. It writes specs, and the operator does the rest. */
export class ResourceService {
  readonly #waiters: Waiters;
  readonly #pendingWrites: PendingWrites;

  constructor(private readonly options: ResourceServiceOptions) {
    this.#waiters = new Waiters(options.cache);
    this.#pendingWrites = new PendingWrites(options.store);
  }

  async list(mapping: ResourceMapping, namespace: string): Promise<View[]> {
    return (await this.options.store.list(mapping.kind, { namespace })).items.map((object) =>
      this.#view(mapping, object),
    );
  }

  /** With patience, it answers once the object has settled, or else as it is by then. */
  async show(mapping: ResourceMapping, key: ObjectKey, wait?: WaitOptions): Promise<View> {
    const object = await getExisting(this.options.store, mapping.kind, key);
    const view = this.#view(mapping, object);
    if (view.settled || !wait) return view;
    const hasMovedOn = (): boolean => {
      const seen = mapping.informerIn(this.options.cache).get(key);
      const isCurrent =
        seen?.metadata.uid === object.metadata.uid &&
        (seen?.metadata.generation ?? 0) >= (object.metadata.generation ?? 0);
      return seen !== undefined && isCurrent && this.#view(mapping, seen).settled;
    };
    await this.#waiters.until(key, hasMovedOn, wait);
    return this.show(mapping, key);
  }

  async create(mapping: ResourceMapping, namespace: string, { fields, code }: WriteRequest): Promise<View> {
    const request = requestIn(mapping, fields);
    if (!request.name) throw new Problem("bad_request", "name: is required");
    const key = { namespace, name: request.name };
    return this.#exclusively(mapping, key, async () => {
      if (await this.options.store.get(mapping.kind, key))
        throw new Problem(
          "already_exists",
          `The ${mapping.kind.kind} ${key.name} already exists. Choose another name, or import it.`,
        );
      return this.#write(mapping, key, { request, code });
    });
  }

  async update(mapping: ResourceMapping, key: ObjectKey, { fields, code }: WriteRequest): Promise<View> {
    const request = requestIn(mapping, fields);
    if ((request.name ?? key.name) !== key.name) throw new Problem("bad_request", "name: cannot be changed");
    return this.#exclusively(mapping, key, async () => {
      const current = await getExisting(this.options.store, mapping.kind, key);
      if (current.metadata.deletionTimestamp)
        throw new Problem("conflict", `The ${mapping.kind.kind} ${key.name} is being deleted.`);
      return this.#write(mapping, key, { request, code, current });
    });
  }

  /** Says whether the object went in time. The operator goes on removing it either way. */
  async remove(mapping: ResourceMapping, key: ObjectKey, wait: WaitOptions): Promise<boolean> {
    const { store, cache } = this.options;
    if (!(await this.#exclusively(mapping, key, () => store.delete(mapping.kind, key))))
      throw notFound(mapping.kind, key);
    // The mirror counts too, since it is what keeps the name from the console.
    const isGone = async (): Promise<boolean> =>
      !mapping.informerIn(cache).get(key) && !(await store.get(mapping.kind, key));
    return this.#waiters.until(key, isGone, wait);
  }

  /** Removes the code and secrets that changes left behind when they were cut off. Skips an object that is busy. */
  async prunePendingWrites(namespace: string): Promise<void> {
    const { store, lock } = this.options;
    for (const pending of await this.#pendingWrites.inNamespace(namespace)) {
      const mapping = Object.values(resourceMappings).find(
        ({ kind }) => kind.plural === pending.owner.plural,
      );
      if (!mapping) continue;
      await lock.tryRun(lockKeyOf(mapping, pending.owner), async () => {
        const object = await store.get(mapping.kind, pending.owner);
        await this.#close(pending, object && mapping.programIn(object.spec));
      });
    }
  }

  /** Code and secrets are stored first, so that one write of the object changes everything at once. */
  async #write(
    mapping: ResourceMapping,
    key: ObjectKey,
    { request, code, current }: { request: Change; code?: Bundle; current?: Stored },
  ): Promise<View> {
    const owner = { ...key, plural: mapping.kind.plural };
    const spec = mapping.specFor(request, current);
    const [program, before] = [mapping.programIn(spec), current && mapping.programIn(current.spec)];
    if (!program) this.#admitWithoutProgram(mapping, spec, code);

    const movesBelongings = code || request.secret_env_vars || request.build_env_vars || (before && !program);
    const pending = movesBelongings && (await this.#pendingWrites.add(owner, before, code));
    let written: Stored;
    try {
      if (program) await this.#complete(owner, program, request, code);
      written = await this.#store(mapping, { metadata: key, spec }, current);
    } catch (error) {
      // After any other error the write may yet go through, so the note stays for `tidy`.
      if (pending && isProblem(error) && error.status < 500) await this.#close(pending, before);
      throw error;
    }
    if (pending) await this.#close(pending, program).catch(() => {});
    return this.#view(mapping, written);
  }

  #admitWithoutProgram({ kind }: ResourceMapping, spec: object, code: Bundle | undefined): void {
    if (code) throw new Problem("bad_request", `archive: this ${kind.kind} has no code of its own`);
    this.options.checks.admitSizes(spec);
  }

  async #close(pending: PendingWrite, present: ResourceSpec | undefined): Promise<void> {
    await this.options.codeAndSecrets.discardUnused(pending.owner, pending.uploads, present);
    await this.#pendingWrites.remove(pending);
  }

  async #complete(
    owner: OwnerRef,
    program: ResourceSpec,
    request: Change,
    code: Bundle | undefined,
  ): Promise<void> {
    const { codeAndSecrets, checks } = this.options;
    const secrets = await this.#secretValues(owner, program.secretEnv, request.secret_env_vars);
    const build = await this.#secretValues(owner, program.buildEnv, request.build_env_vars);
    const twice = Object.keys(secrets.values).find((name) => Object.hasOwn(program.env ?? {}, name));
    if (twice) throw new Problem("bad_request", `secret_env_vars.${twice}: is also in env_vars`);
    checks.admitSizes({ ...program, secretEnv: secrets.values, buildEnv: build.values });

    if (code) program.archive = await codeAndSecrets.saveCode(owner, code);
    if (secrets.isChanged) program.secretEnv = await codeAndSecrets.saveSecrets(owner, secrets.values);
    if (build.isChanged) program.buildEnv = await codeAndSecrets.saveSecrets(owner, build.values);
  }

  /** The values that were given, or else those that are stored. */
  async #secretValues(
    { namespace }: OwnerRef,
    stored: ResourceSpec["secretEnv"],
    given: Variables | undefined,
  ): Promise<{ values: Variables; isChanged: boolean }> {
    const present = await this.options.codeAndSecrets
      .secrets(namespace, stored)
      .catch((error) => (given && isProblem(error, "not_found") ? undefined : Promise.reject(error)));
    const values = given ?? present ?? {};
    return { values, isChanged: !isDeepStrictEqual(values, present) };
  }

  #store(mapping: ResourceMapping, wanted: Stored, current: Stored | undefined): Promise<Stored> {
    const { store, lock, checks } = this.options;
    const { metadata: key, spec } = wanted;
    return lock.run(key.namespace, async () => {
      if (current) {
        if (mapping.routedFunction(wanted) !== mapping.routedFunction(current))
          await this.#admitRoute(mapping, wanted);
        return modify(store, mapping.kind, key, (object) => Object.assign(object, { spec }));
      }
      await (mapping.programIn(spec)
        ? checks.admitFunctionName(key)
        : checks.admitOneMore(mapping.kind, key));
      await this.#admitRoute(mapping, wanted);
      return store.create(mapping.kind, { metadata: { ...key, finalizers: [FINALIZER] }, spec });
    });
  }

  async #admitRoute(mapping: ResourceMapping, object: Stored): Promise<void> {
    const name = mapping.routedFunction(object);
    if (!name) return;
    const rivals = await this.options.checks.routesIn(object.metadata.namespace);
    for (const route of claimedForms(routeTo(name, object.metadata))) checkRouteIsFree(route, rivals);
  }

  #exclusively<T>(mapping: ResourceMapping, key: ObjectKey, work: () => Promise<T>): Promise<T> {
    return this.options.lock.run(lockKeyOf(mapping, key), work);
  }

  #view(mapping: ResourceMapping, object: Stored): View {
    const { namespace } = object.metadata;
    return mapping.viewOf(object, (name) => this.options.urlOf({ namespace, name }));
  }
}

function lockKeyOf({ kind }: ResourceMapping, key: ObjectKey): string {
  return `${formatKey(key)}/${kind.plural}`;
}

/** What was read can be sent back with a change. */
function requestIn({ request, readOnly }: ResourceMapping, fields: unknown): Change {
  const isRecord = typeof fields === "object" && fields !== null && !Array.isArray(fields);
  const writable = isRecord
    ? Object.fromEntries(Object.entries(fields).filter(([field]) => !readOnly.includes(field)))
    : fields;
  return validated(request, writable, "bad_request");
}
