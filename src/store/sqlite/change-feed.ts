import {
  type ApiObject,
  isSelected,
  type Metadata,
  type WatchEvent,
  type WatchOptions,
} from "#store/store.ts";
import { Problem } from "#support/problem.ts";

export interface Change {
  revision: number;
  kind: string;
  before?: Metadata;
  after?: Metadata;
  /** The object after the change, or as it was last. Kept as text, so that no two watchers share it. */
  json: string;
}

const RETAINED_CHARACTERS = 8_000_000;
/** Once writes have paused, watchers have caught up. What stays is for a client that resumes a watch. */
const RETAINED_WHILE_QUIET = 250_000;
const QUIET_MS = 5000;

/** The latest changes, in memory. A watcher that falls further behind than that has to list again. */
export class ChangeFeed {
  readonly #changes: Change[] = [];
  readonly #waiting = new Set<() => void>();
  readonly #quietTimer = setTimeout(() => this.#keepAtMost(RETAINED_WHILE_QUIET), QUIET_MS).unref();
  #characters = 0;
  #latest: number;

  constructor(revision: number) {
    this.#latest = revision;
  }

  publish(change: Change): void {
    this.#changes.push(change);
    this.#latest = change.revision;
    this.#characters += change.json.length;
    this.#keepAtMost(RETAINED_CHARACTERS);
    this.#quietTimer.refresh();
    for (const wake of this.#waiting) wake();
  }

  /** The latest change stays, however large it is. */
  #keepAtMost(characters: number): void {
    while (this.#characters > characters && this.#changes.length > 1) {
      this.#characters -= this.#changes.shift()?.json.length ?? 0;
    }
  }

  async *watch<T extends ApiObject>(kind: string, options: WatchOptions): AsyncGenerator<WatchEvent<T>> {
    let seen = Number(options.resourceVersion);
    while (!options.signal.aborted) {
      if (seen === this.#latest) {
        await this.#nextChange(options.signal);
        continue;
      }
      // Revisions have no gaps, so a change is found by its distance from the end.
      const change = this.#changes[this.#changes.length - (this.#latest - seen)];
      if (!change) throw new Problem("expired", `Resource version ${seen} is no longer known. List again.`);
      seen = change.revision;
      const type = change.kind === kind ? eventType(change, options) : undefined;
      if (type) yield { type, object: JSON.parse(change.json) };
    }
  }

  #nextChange(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#waiting.delete(wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      this.#waiting.add(wake);
      signal.addEventListener("abort", wake);
    });
  }
}

/** To a watcher, an object that enters or leaves its selection is added or deleted. */
function eventType({ before, after }: Change, options: WatchOptions): WatchEvent<never>["type"] | undefined {
  const was = before !== undefined && isSelected(before, options);
  const is = after !== undefined && isSelected(after, options);
  if (is) return was ? "MODIFIED" : "ADDED";
  return was ? "DELETED" : undefined;
}
