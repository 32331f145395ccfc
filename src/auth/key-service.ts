import { randomBytes } from "node:crypto";
import { ConfigMaps } from "#store/core-kinds.ts";
import type { ObjectStore } from "#store/store.ts";
import type { Lock } from "#support/async.ts";
import { KEY_PREFIX, newCredential } from "#support/credentials.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { dataOf, type KeyRecord, keyIn, keyLabelsOf, objectKeyOf } from "./key-record.ts";
import { covers, type Principal, type Rights } from "./principal.ts";

export interface KeyServiceOptions {
  store: ObjectStore;
  lock: Lock;
  /** The platform's own namespace. */
  home: string;
  mostPerTenant: number;
}

/** Makes, lists and revokes API keys. */
export class KeyService {
  constructor(private readonly options: KeyServiceOptions) {}

  /** The key itself is in the result, and nowhere else. Without an expiry it has that of the key that makes it. */
  async create(maker: Principal, name: string, asked: Rights): Promise<{ key: string; record: KeyRecord }> {
    const { store, lock, home, mostPerTenant } = this.options;
    const { namespace, sub } = maker.tenant;
    const rights = { ...asked, expiresAt: asked.expiresAt ?? maker.expiresAt };
    if (!covers(maker, rights))
      throw new Problem(
        "forbidden",
        coded("key_cannot_make_stronger", { actor: maker.actor, rights: describe(maker) }),
      );
    const id = randomBytes(8).toString("hex");
    const key = newCredential(KEY_PREFIX, id);
    const record: KeyRecord = {
      ...{ format: 1, id, name, namespace, sub, ...rights },
      hash: sha256Hex(key),
      createdAt: Date.now(),
      createdBy: maker.actor,
      parentId: maker.keyId,
    };
    await lock.run(namespace, async () => {
      const present = await this.#recordsOf(namespace);
      if (maker.keyId && !present.some(({ id }) => id === maker.keyId))
        throw new Problem("unauthorized", coded("key_revoked"));
      if (present.length >= mostPerTenant)
        throw new Problem("limit_reached", coded("key_limit_reached", { limit: mostPerTenant }));
      const metadata = { ...objectKeyOf(home, id), labels: keyLabelsOf(namespace) };
      await store.create(ConfigMaps, { metadata, data: dataOf(record) });
    });
    return { key, record };
  }

  /** Oldest first. A key that is limited to some functions sees only the keys that are limited to those too. */
  async list(caller: Principal): Promise<KeyRecord[]> {
    const records = await this.#recordsOf(caller.tenant.namespace);
    return records.filter(({ functions }) =>
      covers({ scopes: [], functions: caller.functions }, { scopes: [], functions }),
    );
  }

  /** Also revokes the keys that it made, which a thief could otherwise keep. Resolves to them all, itself first. */
  revoke(caller: Principal, id: string): Promise<KeyRecord[]> {
    const { namespace } = caller.tenant;
    return this.options.lock.run(namespace, async () => {
      const records = await this.list(caller);
      const revoked = records.filter((record) => record.id === id);
      if (!revoked[0]) throw noSuchKey();
      if (!covers(caller, revoked[0]))
        throw new Problem(
          "forbidden",
          coded("key_cannot_revoke_stronger", { actor: caller.actor, rights: describe(caller) }),
        );
      for (const { id } of revoked) revoked.push(...records.filter(({ parentId }) => parentId === id));
      // The key itself goes last, so that a request that was cut off can be repeated.
      await this.#delete(revoked.toReversed());
      return revoked;
    });
  }

  /** For a tenant that is being removed. Its lock must be held. */
  async eraseAll(namespace: string): Promise<void> {
    await this.#delete(await this.#recordsOf(namespace));
  }

  async #delete(records: KeyRecord[]): Promise<void> {
    const { store, home } = this.options;
    for (const { id } of records) await store.delete(ConfigMaps, objectKeyOf(home, id));
  }

  async #recordsOf(namespace: string): Promise<KeyRecord[]> {
    const { store, home } = this.options;
    const { items } = await store.list(ConfigMaps, { namespace: home, labels: keyLabelsOf(namespace) });
    return items.flatMap((object) => keyIn(object) ?? []).sort((a, b) => a.createdAt - b.createdAt);
  }
}

/** The id is not quoted, since someone may give the key itself for it. */
function noSuchKey(): Problem {
  return new Problem("not_found", coded("no_such_key"));
}

function describe({ scopes, functions, expiresAt }: Rights): string {
  const rights = functions
    ? say("has_only_for", { scopes: scopes.join(", "), functions: functions.join(", ") })
    : say("has_only", { scopes: scopes.join(", ") });
  return expiresAt ? say("rights_until", { rights, time: new Date(expiresAt).toISOString() }) : rights;
}
