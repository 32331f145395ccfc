import { isDeepStrictEqual } from "node:util";
import type { Bundle } from "#bundle/index.ts";
import type { OwnerRef } from "#controller/code-and-secret-store.ts";
import type { ResourceSpec } from "#controller/objects.ts";
import type { Author } from "#functions/deploy-request.ts";
import { languageFor } from "#functions/staging.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { isRecord } from "#support/json.ts";
import { aboutField, coded, say } from "#support/messages/index.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { pickBy } from "#support/records.ts";
import { validated } from "#support/validation.ts";
import { afterOtherDoors, type Current, type CurrentSources, getCurrent, listCurrent } from "./current.ts";
import { type PendingWrite, PendingWrites } from "./pending-writes.ts";
import type { Change, ResourceMapping, Stored, View } from "./resource-mapping.ts";
import { resourceMappings } from "./resource-mappings.ts";
import { Waiters } from "./waiters.ts";
import { type AdmissionChecks, writeObject } from "./write-object.ts";

type Variables = Record<string, string>;

export interface ResourceServiceOptions extends CurrentSources {
  checks: AdmissionChecks;
  urlOf(namespace: string, path: string): string;
  appUrlOf(key: ObjectKey): string | null;
}

/** What a request brought. */
export interface WriteRequest {
  fields: unknown;
  code?: Bundle;
  /** The zip that the code came in, if it holds exactly that code. */
  zip?: Uint8Array;
  author?: Author;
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

  async list(mapping: ResourceMapping, namespace: string, all: boolean): Promise<View[]> {
    const found = await listCurrent(this.options, mapping.kind, namespace, all);
    return found.map(({ object }) => this.#view(mapping, object));
  }

  /** With `wait`, resolves when the object is settled, its rollout moves on, or the timeout passes. */
  async show(mapping: ResourceMapping, key: ObjectKey, wait?: WaitOptions): Promise<View> {
    const { object } = await getCurrent(this.options, mapping.kind, key);
    const view = this.#view(mapping, object);
    if (view.settled || !wait) return view;
    const hasMovedOn = (): boolean => {
      const seen = mapping.informerIn(this.options.cache).get(key);
      const isCurrent =
        seen?.metadata.uid === object.metadata.uid &&
        (seen?.metadata.generation ?? 0) >= (object.metadata.generation ?? 0);
      const { settled, rollout_status = null } = seen && isCurrent ? this.#view(mapping, seen) : view;
      return settled || (rollout_status !== null && !isDeepStrictEqual(rollout_status, view.rollout_status));
    };
    await this.#waiters.until(key, hasMovedOn, wait);
    return this.show(mapping, key);
  }

  async create(
    mapping: ResourceMapping,
    namespace: string,
    { fields, ...upload }: WriteRequest,
  ): Promise<View> {
    const request = requestIn(mapping, fields);
    if (!request.name) throw new Problem("bad_request", aboutField("name", say("required")));
    const key = { namespace, name: request.name };
    return this.#exclusively(mapping, key, async () => {
      if (await this.options.store.get(mapping.kind, key))
        throw new Problem(
          "already_exists",
          coded("resource_exists", { kind: mapping.kind.kind, name: key.name }),
        );
      return this.#write(mapping, key, { request, ...upload });
    });
  }

  async update(mapping: ResourceMapping, key: ObjectKey, { fields, ...upload }: WriteRequest): Promise<View> {
    const request = requestIn(mapping, fields);
    if ((request.name ?? key.name) !== key.name)
      throw new Problem("bad_request", aboutField("name", say("unchangeable")));
    const write = async (): Promise<View> => {
      const current = await getCurrent(this.options, mapping.kind, key);
      if (current.object.metadata.deletionTimestamp)
        throw new Problem(
          "conflict",
          coded("resource_being_deleted", { kind: mapping.kind.kind, name: key.name }),
        );
      const whole = await this.#withKeptSecrets(mapping, request, current);
      return this.#write(mapping, key, { request: whole, ...upload, current });
    };
    return this.#exclusively(mapping, key, () => afterOtherDoors(this.options, mapping.kind, key, write));
  }

  /** Says whether the object went in time. The operator goes on removing it either way. */
  async remove(mapping: ResourceMapping, key: ObjectKey, wait: WaitOptions): Promise<boolean> {
    const { store, cache, functions } = this.options;
    if (!(await this.#exclusively(mapping, key, () => store.delete(mapping.kind, key)))) {
      // What has no object is a function that another door made.
      await getCurrent(this.options, mapping.kind, key);
      await functions.purge(key);
    }
    // The cache counts too, since it is what keeps the name from the console.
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

  /** The request with the values that it keeps, also those that another door set. */
  async #withKeptSecrets(
    mapping: ResourceMapping,
    request: Change,
    { object, secrets }: Current,
  ): Promise<Change> {
    const { secretEnv, buildEnv } = mapping.programIn(object.spec) ?? {};
    const whole = { ...secrets, ...request };
    for (const [field, stored] of [
      ["secret_env_vars", secretEnv],
      ["build_env_vars", buildEnv],
    ] as const) {
      const names = request.keep?.[field] ?? [];
      if (!request[field] || names.length === 0) continue;
      const present =
        secrets?.[field] ?? (await this.options.codeAndSecrets.secrets(object.metadata.namespace, stored));
      whole[field] = { ...pickBy(present, (_, name) => names.includes(name)), ...request[field] };
    }
    return whole;
  }

  /** Code and secrets are stored first, so that one write of the object changes everything at once. */
  async #write(
    mapping: ResourceMapping,
    key: ObjectKey,
    { request, current, ...upload }: Omit<WriteRequest, "fields"> & { request: Change; current?: Current },
  ): Promise<View> {
    const owner = { ...key, plural: mapping.kind.plural };
    const { code } = upload;
    const spec = mapping.specFor(request, current?.object);
    const [program, before] = [
      mapping.programIn(spec),
      current?.stored && mapping.programIn(current.stored.spec),
    ];
    if (!program) this.#admitWithoutProgram(mapping, spec, code);

    const isStoredApart = code || request.secret_env_vars || request.build_env_vars || (before && !program);
    const pending = isStoredApart && (await this.#pendingWrites.add(owner, before, code));
    let written: Stored;
    try {
      if (program) await this.#complete(owner, program, request, upload);
      written = await writeObject(
        this.options,
        mapping,
        { metadata: key, spec, author: upload.author },
        current,
      );
    } catch (error) {
      // After any other error the write may yet go through, so it stays pending for the reaper.
      if (pending && isProblem(error) && error.status < 500) await this.#close(pending, before);
      throw error;
    }
    if (pending) await this.#close(pending, program).catch(() => {});
    return this.#view(mapping, written);
  }

  #admitWithoutProgram({ kind }: ResourceMapping, spec: object, code: Bundle | undefined): void {
    if (code)
      throw new Problem("bad_request", aboutField("archive", say("has_no_own_code", { kind: kind.kind })));
    this.options.checks.admitSettings(spec);
  }

  async #close(pending: PendingWrite, present: ResourceSpec | undefined): Promise<void> {
    await this.options.codeAndSecrets.discardUnused(pending.owner, pending.uploads, present);
    await this.#pendingWrites.remove(pending);
  }

  async #complete(
    owner: OwnerRef,
    program: ResourceSpec & { route?: string },
    request: Change,
    { code, zip }: Omit<WriteRequest, "fields">,
  ): Promise<void> {
    const { codeAndSecrets, checks } = this.options;
    const secrets = await this.#secretValues(owner, program.secretEnv, request.secret_env_vars);
    const build = await this.#secretValues(owner, program.buildEnv, request.build_env_vars);
    const twice = Object.keys(secrets.values).find((name) => Object.hasOwn(program.env ?? {}, name));
    if (twice)
      throw new Problem("bad_request", aboutField(`secret_env_vars.${twice}`, say("also_in_env_vars")));
    const route = program.route ? { url: program.route, methods: [] } : undefined;
    checks.admitSettings({ ...program, route, secretEnv: secrets.values, buildEnv: build.values });
    languageFor(program, "bad_request");

    if (code) program.archive = await codeAndSecrets.saveCode(owner, code, zip);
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

  #exclusively<T>(mapping: ResourceMapping, key: ObjectKey, work: () => Promise<T>): Promise<T> {
    return this.options.lock.run(lockKeyOf(mapping, key), work);
  }

  #view(mapping: ResourceMapping, object: Stored): View {
    const { namespace } = object.metadata;
    return mapping.viewOf(object, {
      urlOf: (path) => this.options.urlOf(namespace, path),
      appUrlOf: (name) => this.options.appUrlOf({ namespace, name }),
    });
  }
}

function lockKeyOf({ kind }: ResourceMapping, key: ObjectKey): string {
  return `${formatKey(key)}/${kind.plural}`;
}

/** What was read can be sent back with a change. */
function requestIn({ request, readOnly }: ResourceMapping, fields: unknown): Change {
  const writable = isRecord(fields) ? pickBy(fields, (_, field) => !readOnly.includes(field)) : fields;
  return validated(request, writable, "bad_request");
}
