import type { Principal } from "#auth/principal.ts";

const KEPT_MS = 5 * 60_000;
/** Both are for each tenant, so that none can push out another's. */
export const MOST_KEPT = 200;
export const MOST_CHARACTERS = 512 * 1024;

interface EndedChange {
  namespace: string;
  actor: string;
  /** Missing if the change never arrived, or if its answer is too long to keep. */
  answer?: { status: number; body: string };
  expiry: Timer;
}

/** The latest changes, by id. An answer can hold a new key, so it is only in memory. */
export class EndedChanges {
  readonly #changes = new Map<string, EndedChange>();
  /** By namespace, oldest first. */
  readonly #ids = new Map<string, Set<string>>();

  get(id: string): EndedChange | undefined {
    return this.#changes.get(id);
  }

  add(id: string, { tenant: { namespace }, actor }: Principal, given?: EndedChange["answer"]): void {
    const answer = given && given.body.length <= MOST_CHARACTERS / 2 ? given : undefined;
    const expiry = setTimeout(() => this.#remove(id), KEPT_MS).unref();
    this.#changes.set(id, { namespace, actor, answer, expiry });
    const ids = this.#ids.getOrInsertComputed(namespace, () => new Set()).add(id);
    let characters = ids.values().reduce((sum, it) => sum + this.#lengthOf(it), 0);
    for (const oldest of ids) {
      if (ids.size <= MOST_KEPT && characters <= MOST_CHARACTERS) break;
      characters -= this.#lengthOf(oldest);
      this.#remove(oldest);
    }
  }

  #lengthOf(id: string): number {
    return this.#changes.get(id)?.answer?.body.length ?? 0;
  }

  #remove(id: string): void {
    const change = this.#changes.get(id);
    if (!change) return;
    clearTimeout(change.expiry);
    this.#changes.delete(id);
    const ids = this.#ids.get(change.namespace);
    ids?.delete(id);
    if (ids?.size === 0) this.#ids.delete(change.namespace);
  }
}
