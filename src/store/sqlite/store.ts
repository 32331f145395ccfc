import type { Database } from "bun:sqlite";
import { isDeepStrictEqual } from "node:util";
import {
  type ApiObject,
  formatKey,
  hasLabels,
  type Kind,
  type ListOptions,
  type Metadata,
  type ObjectKey,
  type ObjectList,
  type ObjectStore,
  type Preconditions,
  type WatchEvent,
  type WatchOptions,
} from "#store/store.ts";
import { changed, notFound } from "#store/writes.ts";
import { coded } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { openDatabase } from "#support/sqlite.ts";
import { letCallsPass } from "#support/time-slices.ts";
import { ChangeFeed } from "./change-feed.ts";
import { LogSync } from "./log-sync.ts";

export const migrations = [
  `CREATE TABLE objects (
     kind TEXT NOT NULL,
     namespace TEXT NOT NULL,
     name TEXT NOT NULL,
     labels TEXT NOT NULL,
     json TEXT NOT NULL,
     PRIMARY KEY (kind, namespace, name)
   ) STRICT;
   CREATE TABLE revision (latest INTEGER NOT NULL) STRICT;
   INSERT INTO revision VALUES (1);`,
  // With this index, a list by label costs the same however many objects a tenant has.
  `CREATE TABLE labels (
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL,
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (kind, namespace, name, label)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX labels_by_value ON labels (kind, label, value, namespace);
  INSERT INTO labels SELECT kind, namespace, name, key, value FROM objects, json_each(objects.labels);
  CREATE TRIGGER object_written AFTER INSERT ON objects BEGIN
    DELETE FROM labels WHERE kind = NEW.kind AND namespace = NEW.namespace AND name = NEW.name;
    INSERT INTO labels SELECT NEW.kind, NEW.namespace, NEW.name, key, value FROM json_each(NEW.labels);
  END;
  CREATE TRIGGER object_deleted AFTER DELETE ON objects BEGIN
    DELETE FROM labels WHERE kind = OLD.kind AND namespace = OLD.namespace AND name = OLD.name;
  END;`,
];

/** The store of a single machine. One process owns the file, which is what lets it watch from memory. */
export class SqliteStore implements ObjectStore {
  readonly #database: Database;
  readonly #feed: ChangeFeed;
  readonly #log: LogSync;
  #revision: number;

  constructor(path: string) {
    this.#database = openDatabase(path, migrations);
    // A commit then waits for no disk. Its answer waits for `LogSync` instead, and so still survives a power cut.
    this.#database.run("PRAGMA synchronous = NORMAL");
    this.#log = new LogSync(this.#database.filename);
    this.#revision =
      this.#database.query<{ latest: number }, []>("SELECT latest FROM revision").get()?.latest ?? 1;
    this.#feed = new ChangeFeed(this.#revision);
  }

  async get<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined> {
    await letCallsPass();
    return this.#read(kind, key);
  }

  async list<T extends ApiObject>(kind: Kind<T>, options: ListOptions = {}): Promise<ObjectList<T>> {
    await letCallsPass();
    const { namespace, labels = {}, containing, namesOnly, metadataOnly } = options;
    // Callers name the most selective label last, and the index finds the objects that have it.
    const [label, value = ""] = Object.entries(labels).at(-1) ?? [];
    const conditions: [sql: string, parameter: string | undefined][] = [
      ["kind = ?", idOf(kind)],
      ["namespace = ?", namespace],
      ["label = ?", label],
      ["value = ?", label && value],
      ["instr(json, ?)", containing],
    ];
    const given = conditions.filter((condition): condition is [string, string] => condition[1] !== undefined);
    const rows = this.#database
      .query<ObjectKey & { labels?: string }, string[]>(
        `SELECT namespace, name ${label ? ", objects.labels FROM labels INDEXED BY labels_by_value CROSS JOIN objects USING (kind, namespace, name)" : "FROM objects"}
     WHERE ${given.map(([sql]) => sql).join(" AND ")} ORDER BY namespace, name`,
      )
      .all(...given.map(([, parameter]) => parameter));
    // The other labels are matched before the object is read, since a Package carries its code.
    const items = rows
      .filter((row) => !row.labels || hasLabels(JSON.parse(row.labels), labels))
      .flatMap(({ namespace, name }) => {
        const object = namesOnly ? { metadata: { namespace, name } } : this.#read(kind, { namespace, name });
        return (object && metadataOnly ? { metadata: object.metadata } : (object ?? [])) as T | never[];
      });
    return { items, resourceVersion: String(this.#revision) };
  }

  async create<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    if (this.#read(kind, object.metadata)) {
      throw new Problem(
        "already_exists",
        coded("object_exists", { kind: kind.kind, key: formatKey(object.metadata) }),
      );
    }
    const fields = { uid: crypto.randomUUID(), creationTimestamp: now(), generation: 1 };
    return this.#commit(kind, stamped(kind, object, fields));
  }

  async update<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    const current = this.#read(kind, object.metadata);
    if (!current) throw notFound(kind, object.metadata);
    if (!object.metadata.resourceVersion) {
      throw new Problem("invalid", "metadata.resourceVersion must be given for an update.");
    }
    checkPreconditions(kind, current.metadata, object.metadata);

    const { uid, creationTimestamp, deletionTimestamp, generation = 1 } = current.metadata;
    const next = stamped(kind, object, { uid, creationTimestamp, deletionTimestamp, generation });
    if (deletionTimestamp && !next.metadata.finalizers?.length) return this.#erase(kind, next);
    if (isDeepStrictEqual(next, current)) return this.flush().then(() => current);
    if (!isDeepStrictEqual(intentOf(next), intentOf(current))) next.metadata.generation = generation + 1;
    return this.#commit(kind, next, current.metadata);
  }

  updateStatus<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.update(kind, object);
  }

  async separatesStatus(): Promise<boolean> {
    return false;
  }

  async delete(kind: Kind, key: ObjectKey, preconditions: Preconditions = {}): Promise<boolean> {
    const current = this.#read(kind, key);
    if (!current) return this.flush().then(() => false);
    checkPreconditions(kind, current.metadata, preconditions);

    const { metadata } = current;
    if (!metadata.finalizers?.length) await this.#erase(kind, current);
    else if (!metadata.deletionTimestamp)
      await this.#commit(kind, { ...current, metadata: { ...metadata, deletionTimestamp: now() } }, metadata);
    return true;
  }

  watch<T extends ApiObject>(kind: Kind<T>, options: WatchOptions): AsyncIterable<WatchEvent<T>> {
    return this.#feed.watch(idOf(kind), options);
  }

  flush(): Promise<void> {
    return this.#log.settled().catch(failToSync);
  }

  close(): void {
    this.#database.close();
  }

  #read<T extends ApiObject>(kind: Kind<T>, { namespace, name }: ObjectKey): T | undefined {
    const row = this.#database
      .query<{ json: string }, string[]>(
        "SELECT json FROM objects WHERE kind = ? AND namespace = ? AND name = ?",
      )
      .get(idOf(kind), namespace, name);
    return row ? JSON.parse(row.json) : undefined;
  }

  /** The write is made at once. Only the answer may wait. */
  async #commit<T extends ApiObject>(kind: Kind<T>, object: T, before?: Metadata): Promise<T> {
    const after = object.metadata;
    const json = this.#atNextRevision(object);
    const row = [idOf(kind), after.namespace, after.name, JSON.stringify(after.labels ?? {}), json];
    this.#write("INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?)", row);
    this.#feed.publish({ revision: this.#revision, kind: idOf(kind), before, after, json });
    await this.#log.request().catch(failToSync);
    await letCallsPass();
    return JSON.parse(json);
  }

  async #erase<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T> {
    const before = object.metadata;
    const json = this.#atNextRevision(object);
    const key = [idOf(kind), before.namespace, before.name];
    this.#write("DELETE FROM objects WHERE kind = ? AND namespace = ? AND name = ?", key);
    this.#feed.publish({ revision: this.#revision, kind: idOf(kind), before, json });
    await this.#log.request().catch(failToSync);
    await letCallsPass();
    return object;
  }

  #atNextRevision(object: ApiObject): string {
    const resourceVersion = String(this.#revision + 1);
    return JSON.stringify({ ...object, metadata: { ...object.metadata, resourceVersion } });
  }

  #write(statement: string, parameters: string[]): void {
    try {
      this.#database.transaction(() => {
        this.#database.query(statement).run(...parameters);
        this.#database.query("UPDATE revision SET latest = ?").run(this.#revision + 1);
      })();
    } catch (error) {
      throw new Problem("unavailable", coded("change_not_saved", { cause: messageOf(error) }), {
        cause: error,
      });
    }
    this.#revision++;
  }
}

function failToSync(error: unknown): never {
  throw new Problem("unavailable", coded("change_not_synced", { cause: messageOf(error) }), {
    cause: error,
  });
}

function now(): string {
  return new Date().toISOString().replace(/\.\d+Z$/, "Z");
}

function idOf(kind: Kind): string {
  return `${kind.apiVersion}/${kind.plural}`;
}

/** A copy as it would be read back, with the fields that only the store sets. */
function stamped<T extends ApiObject>(kind: Kind<T>, object: T, fields: Partial<Metadata>): T {
  const metadata = { ...object.metadata, deletionTimestamp: undefined, ...fields };
  return JSON.parse(JSON.stringify({ ...object, apiVersion: kind.apiVersion, kind: kind.kind, metadata }));
}

/** What the generation counts changes of. */
function intentOf(object: ApiObject): unknown {
  return { ...object, metadata: undefined, status: undefined };
}

function checkPreconditions(kind: Kind, current: Metadata, { uid, resourceVersion }: Preconditions): void {
  if ((uid && uid !== current.uid) || (resourceVersion && resourceVersion !== current.resourceVersion)) {
    throw changed(kind, current);
  }
}
