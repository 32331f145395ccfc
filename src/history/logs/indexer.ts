import type { Database, Integer } from "#history/database.ts";
import { END, keyOf } from "#history/pages.ts";
import type { FunctionName } from "#history/records.ts";
import { BLOCK, blocksOf } from "./blocks.ts";
import { linesIn } from "./lines.ts";

/** One turn reads about this much, so a flood of lines costs the server a bounded share of its time. */
const BLOCKS_PER_TURN = 6;
const MOST_COUNTED = 50_000;

/** Gathers stored lines into blocks, in the background. Replicas may do so at once. */
export class Indexer {
  /** How much of a block each function has written since it was last due. */
  readonly #written = new Map<string, number>();
  /** With the blocks that each has written since its last turn. */
  readonly #due = new Map<string, { fn: FunctionName; recent: number }>();

  constructor(private readonly database: Database) {}

  get hasWork(): boolean {
    return this.#due.size > 0;
  }

  noteLine(namespace: string, name: string, characters: number): void {
    const key = `${namespace}\0${name}`;
    const share = (this.#written.get(key) ?? 0) + Math.max(1 / BLOCK.lines, characters / BLOCK.characters);
    // Deleted functions would add up. A search notices the lines whose count was dropped.
    if (this.#written.size > MOST_COUNTED) this.#written.clear();
    this.#written.set(key, share % 1);
    if (share >= 1) this.markDue({ namespace, name }, 1);
  }

  markDue({ namespace, name }: FunctionName, written = 0): void {
    this.#due.getOrInsert(`${namespace}\0${name}`, { fn: { namespace, name }, recent: 0 }).recent += written;
  }

  /** Functions take turns, so one that floods does not hold up the others. */
  async takeTurn(): Promise<void> {
    let allowance = BLOCKS_PER_TURN;
    for (const [key, due] of [...this.#due]) {
      // A flood would be pruned before its blocks were made, so it waits until it has passed.
      const isFlooding = due.recent > BLOCKS_PER_TURN;
      due.recent = 0;
      if (isFlooding) continue;
      this.#due.delete(key);
      const made = await this.#addBlocks(due.fn);
      if (made > 0) this.markDue(due.fn);
      allowance -= Math.max(made, 1);
      if (allowance <= 0) return;
    }
  }

  async #addBlocks(fn: FunctionName): Promise<number> {
    const [latest] = await this.database.query<{ last_id: Integer }>(
      "SELECT last_id FROM history_log_blocks WHERE namespace = $1 AND function = $2 ORDER BY after_id DESC LIMIT 1",
      ...keyOf(fn),
    );
    const after = Number(latest?.last_id ?? 0);
    // A tenant's ids rise in commit order, so no line can turn up later among these.
    const lines = await linesIn(this.database, fn, { after, last: END, isBackwards: false }, 2 * BLOCK.lines);
    const blocks = blocksOf(fn, after, lines);
    if (blocks.length > 0)
      await this.database.transaction((transaction) =>
        transaction.insert("history_log_blocks", blocks, "ON CONFLICT DO NOTHING"),
      );
    return blocks.length;
  }
}
