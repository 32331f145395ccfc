import { isDeepStrictEqual } from "node:util";
import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import { checkRouteIsFree } from "#backends/fission/routes.ts";
import type { Bundle } from "#bundle/index.ts";
import type { Belongings, Holder } from "#controller/code-and-secret-store.ts";
import { claimedForms } from "#controller/declarations.ts";
import { FINALIZER, type Program } from "#controller/objects.ts";
import { type Catalogue, routeTo } from "#controller/resource-cache.ts";
import { formatKey, type Kind, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { getExisting, modify, notFound } from "#store/writes.ts";
import type { Lock } from "#support/async.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { type Note, Notes } from "./pending-writes.ts";
import type { Change, Shelf, Stored, View } from "./resource-mapping.ts";
import { shelves } from "./resource-mappings.ts";
import { Waiters } from "./waiters.ts";

type Variables = Record<string, string>;

/** What a tenant may ask for. Each refuses by throwing. */
export interface Gatekeeper {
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

export interface DeskOptions {
  store: ObjectStore;
  lock: Lock;
  catalogue: Catalogue;
  belongings: Belongings;
  gatekeeper: Gatekeeper;
  urlOf(fn: ObjectKey): string;
}

/** What a request brought. */
export interface Submission {
  fields: unknown;
  code?: Bundle;
}

export interface Patience {
  ms: number;
  signal: AbortSignal;
}

/** What a tenant does to the objects of the sless API. It writes specs, and the operator does the rest. */
export class Desk {
  readonly #waiters: Waiters;
  readonly #notes: Notes;

  constructor(private readonly options: DeskOptions) {
    this.#waiters = new Waiters(options.catalogue);
    this.#notes = new Notes(options.store);
  }

  async list(shelf: Shelf, namespace: string): Promise<View[]> {
    return (await this.options.store.list(shelf.kind, { namespace })).items.map((object) =>
      this.#view(shelf, object),
    );
  }

  /** With patience, it answers once the object has settled, or else as it is by then. */
  async show(shelf: Shelf, key: ObjectKey, patience?: Patience): Promise<View> {
    const object = await getExisting(this.options.store, shelf.kind, key);
    const view = this.#view(shelf, object);
    if (view.settled || !patience) return view;
    const hasMovedOn = (): boolean => {
      const seen = shelf.mirrorIn(this.options.catalogue).get(key);
      const isCurrent =
        seen?.metadata.uid === object.metadata.uid &&
        (seen?.metadata.generation ?? 0) >= (object.metadata.generation ?? 0);
      return seen !== undefined && isCurrent && this.#view(shelf, seen).settled;
    };
    await this.#waiters.until(key, hasMovedOn, patience);
    return this.show(shelf, key);
  }

  async create(shelf: Shelf, namespace: string, { fields, code }: Submission): Promise<View> {
    const request = requestIn(shelf, fields);
    if (!request.name) throw new Problem("bad_request", "name: is required");
    const key = { namespace, name: request.name };
    return this.#exclusively(shelf, key, async () => {
      if (await this.options.store.get(shelf.kind, key))
        throw new Problem(
          "already_exists",
          `The ${shelf.kind.kind} ${key.name} already exists. Choose another name, or import it.`,
        );
      return this.#write(shelf, key, { request, code });
    });
  }

  async update(shelf: Shelf, key: ObjectKey, { fields, code }: Submission): Promise<View> {
    const request = requestIn(shelf, fields);
    if ((request.name ?? key.name) !== key.name) throw new Problem("bad_request", "name: cannot be changed");
    return this.#exclusively(shelf, key, async () => {
      const current = await getExisting(this.options.store, shelf.kind, key);
      if (current.metadata.deletionTimestamp)
        throw new Problem("conflict", `The ${shelf.kind.kind} ${key.name} is being deleted.`);
      return this.#write(shelf, key, { request, code, current });
    });
  }

  /** Says whether the object went in time. The operator goes on removing it either way. */
  async remove(shelf: Shelf, key: ObjectKey, patience: Patience): Promise<boolean> {
    const { store, catalogue } = this.options;
    if (!(await this.#exclusively(shelf, key, () => store.delete(shelf.kind, key))))
      throw notFound(shelf.kind, key);
    // The mirror counts too, since it is what keeps the name from the console.
    const isGone = async (): Promise<boolean> =>
      !shelf.mirrorIn(catalogue).get(key) && !(await store.get(shelf.kind, key));
    return this.#waiters.until(key, isGone, patience);
  }

  /** Removes the code and secrets that changes left behind when they were cut off. Skips an object that is busy. */
  async tidy(namespace: string): Promise<void> {
    const { store, lock } = this.options;
    for (const note of await this.#notes.inNamespace(namespace)) {
      const shelf = Object.values(shelves).find(({ kind }) => kind.plural === note.holder.plural);
      if (!shelf) continue;
      await lock.tryRun(lockKeyOf(shelf, note.holder), async () => {
        const object = await store.get(shelf.kind, note.holder);
        await this.#close(note, object && shelf.programIn(object.spec));
      });
    }
  }

  /** Code and secrets are stored first, so that one write of the object changes everything at once. */
  async #write(
    shelf: Shelf,
    key: ObjectKey,
    { request, code, current }: { request: Change; code?: Bundle; current?: Stored },
  ): Promise<View> {
    const holder = { ...key, plural: shelf.kind.plural };
    const spec = shelf.specFor(request, current);
    const [program, before] = [shelf.programIn(spec), current && shelf.programIn(current.spec)];
    if (!program) this.#admitWithoutProgram(shelf, spec, code);

    const movesBelongings = code || request.secret_env_vars || request.build_env_vars || (before && !program);
    const note = movesBelongings && (await this.#notes.add(holder, before, code));
    let written: Stored;
    try {
      if (program) await this.#complete(holder, program, request, code);
      written = await this.#store(shelf, { metadata: key, spec }, current);
    } catch (error) {
      // After any other error the write may yet go through, so the note stays for `tidy`.
      if (note && isProblem(error) && error.status < 500) await this.#close(note, before);
      throw error;
    }
    if (note) await this.#close(note, program).catch(() => {});
    return this.#view(shelf, written);
  }

  #admitWithoutProgram({ kind }: Shelf, spec: object, code: Bundle | undefined): void {
    if (code) throw new Problem("bad_request", `archive: this ${kind.kind} has no code of its own`);
    this.options.gatekeeper.admitSizes(spec);
  }

  async #close(note: Note, present: Program | undefined): Promise<void> {
    await this.options.belongings.discardUnused(note.holder, note.uploads, present);
    await this.#notes.remove(note);
  }

  async #complete(
    holder: Holder,
    program: Program,
    request: Change,
    code: Bundle | undefined,
  ): Promise<void> {
    const { belongings, gatekeeper } = this.options;
    const secrets = await this.#secretValues(holder, program.secretEnv, request.secret_env_vars);
    const build = await this.#secretValues(holder, program.buildEnv, request.build_env_vars);
    const twice = Object.keys(secrets.values).find((name) => Object.hasOwn(program.env ?? {}, name));
    if (twice) throw new Problem("bad_request", `secret_env_vars.${twice}: is also in env_vars`);
    gatekeeper.admitSizes({ ...program, secretEnv: secrets.values, buildEnv: build.values });

    if (code) program.archive = await belongings.saveCode(holder, code);
    if (secrets.isChanged) program.secretEnv = await belongings.saveSecrets(holder, secrets.values);
    if (build.isChanged) program.buildEnv = await belongings.saveSecrets(holder, build.values);
  }

  /** The values that were given, or else those that are stored. */
  async #secretValues(
    { namespace }: Holder,
    stored: Program["secretEnv"],
    given: Variables | undefined,
  ): Promise<{ values: Variables; isChanged: boolean }> {
    const present = await this.options.belongings
      .secrets(namespace, stored)
      .catch((error) => (given && isProblem(error, "not_found") ? undefined : Promise.reject(error)));
    const values = given ?? present ?? {};
    return { values, isChanged: !isDeepStrictEqual(values, present) };
  }

  #store(shelf: Shelf, wanted: Stored, current: Stored | undefined): Promise<Stored> {
    const { store, lock, gatekeeper } = this.options;
    const { metadata: key, spec } = wanted;
    return lock.run(key.namespace, async () => {
      if (current) {
        if (shelf.routedFunction(wanted) !== shelf.routedFunction(current))
          await this.#admitRoute(shelf, wanted);
        return modify(store, shelf.kind, key, (object) => Object.assign(object, { spec }));
      }
      await (shelf.programIn(spec)
        ? gatekeeper.admitFunctionName(key)
        : gatekeeper.admitOneMore(shelf.kind, key));
      await this.#admitRoute(shelf, wanted);
      return store.create(shelf.kind, { metadata: { ...key, finalizers: [FINALIZER] }, spec });
    });
  }

  async #admitRoute(shelf: Shelf, object: Stored): Promise<void> {
    const name = shelf.routedFunction(object);
    if (!name) return;
    const rivals = await this.options.gatekeeper.routesIn(object.metadata.namespace);
    for (const route of claimedForms(routeTo(name, object.metadata))) checkRouteIsFree(route, rivals);
  }

  #exclusively<T>(shelf: Shelf, key: ObjectKey, work: () => Promise<T>): Promise<T> {
    return this.options.lock.run(lockKeyOf(shelf, key), work);
  }

  #view(shelf: Shelf, object: Stored): View {
    const { namespace } = object.metadata;
    return shelf.viewOf(object, (name) => this.options.urlOf({ namespace, name }));
  }
}

function lockKeyOf({ kind }: Shelf, key: ObjectKey): string {
  return `${formatKey(key)}/${kind.plural}`;
}

/** What was read can be sent back with a change. */
function requestIn({ request, readOnly }: Shelf, fields: unknown): Change {
  const isRecord = typeof fields === "object" && fields !== null && !Array.isArray(fields);
  const writable = isRecord
    ? Object.fromEntries(Object.entries(fields).filter(([field]) => !readOnly.includes(field)))
    : fields;
  return validated(request, writable, "bad_request");
}
