import { type ConfigMap, ConfigMaps } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import type { ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { KEY_PREFIX, partsOf } from "#support/credentials.ts";
import type { Background } from "#support/log.ts";
import { memoize } from "#support/memoize.ts";
import { coded, say } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { dataOf, isKeyId, KEY_LABELS, type KeyRecord, keyIn, objectKeyOf } from "./key-record.ts";
import type { Principal } from "./principal.ts";
import { tenantIn } from "./tenant.ts";

export interface KeyVerifierOptions extends Background {
  store: ObjectStore;
  /** The platform's own namespace. */
  home: string;
  hasTenant(namespace: string): boolean | Promise<boolean>;
}

interface Known {
  record: KeyRecord;
  principal: Principal;
  /** When this replica last began to store a use. */
  notedAt: number;
}

const NOTE_USE_EVERY_MS = 60_000;
/** Anybody can send an unknown key, so only this many are looked for in the store at once. */
const MOST_LOOKUPS = 4;

/** Checks API keys from memory. A watch tells it of each that is made or revoked. */
export class KeyVerifier {
  readonly #knownIn = memoize((object: ConfigMap) => this.#read(object));
  #lookups = 0;

  private constructor(
    private readonly options: KeyVerifierOptions,
    private readonly records: Informer<ConfigMap>,
  ) {}

  static async start(options: KeyVerifierOptions): Promise<KeyVerifier> {
    const { store, home, signal, log } = options;
    return new KeyVerifier(
      options,
      await Informer.start(store, ConfigMaps, { namespace: home, labels: KEY_LABELS, signal, log }),
    );
  }

  async verify(key: string): Promise<Principal> {
    const [id = ""] = partsOf(KEY_PREFIX, key);
    const known = this.#find(id) ?? (await this.#lookUp(id));
    // Hashes are compared, so the time that this takes tells nothing of the key.
    if (known?.record.hash !== sha256Hex(key) || !(await this.options.hasTenant(known.record.namespace)))
      throw new Problem("unauthorized", coded("key_unknown"));
    if (hasExpired(known.record))
      throw new Problem("unauthorized", coded("key_expired", { name: known.record.name }));
    if (Date.now() - known.notedAt >= NOTE_USE_EVERY_MS) void this.#noteUse(known);
    return known.principal;
  }

  #find(id: string): Known | undefined {
    const object = this.records.get(objectKeyOf(this.options.home, id));
    return object && this.#knownIn(object);
  }

  /** A key may be too new for this replica's watch. */
  async #lookUp(id: string): Promise<Known | undefined> {
    const { store, home } = this.options;
    if (!isKeyId(id) || this.#lookups >= MOST_LOOKUPS) return undefined;
    this.#lookups++;
    const object = await store.get(ConfigMaps, objectKeyOf(home, id)).finally(() => this.#lookups--);
    return object && this.#read(object);
  }

  #read(object: ConfigMap): Known | undefined {
    const record = keyIn(object);
    if (!record) return undefined;
    const { id, name, namespace, sub, scopes, functions, expiresAt, lastUsedAt = 0 } = record;
    const principal: Principal = {
      ...{ scopes, functions, expiresAt },
      tenant: tenantIn(namespace, sub),
      actor: say("actor_key", { name, id }),
      keyId: id,
      current: () => (hasExpired(record) ? undefined : this.#find(id)?.principal),
    };
    return { record, principal, notedAt: lastUsedAt };
  }

  async #noteUse(known: Known): Promise<void> {
    const { store, home, log } = this.options;
    known.notedAt = Date.now();
    await modify(store, ConfigMaps, objectKeyOf(home, known.record.id), (object) => {
      object.data = dataOf({ ...(keyIn(object) ?? known.record), lastUsedAt: known.notedAt });
    })
      .catch(ignoring("not_found"))
      .catch((err) => log.warn({ err, key: known.record.id }, "Could not note the use of a key"));
  }
}

function hasExpired({ expiresAt = Number.POSITIVE_INFINITY }: KeyRecord): boolean {
  return expiresAt <= Date.now();
}
