import { expect } from "bun:test";
import { ABSENT, expectAccepted, type Subject } from "./subject.ts";

const CALLERS = 2;

/** Changes one function at random while others call it, and knows what each call may be answered. */
export class Churn {
  readonly counts = { creates: 0, updates: 0, deletes: 0, calls: 0 };
  readonly faults: string[] = [];
  /** Each version that was asked for, in order. */
  readonly requested = [ABSENT];
  /** The place in `requested` of the latest change that was acknowledged. */
  acknowledged = 0;
  #live = ABSENT;
  #issued = 0;
  /** No call that begins now may get an earlier version. */
  #oldestAllowed = 1;
  /** Changes whenever a removal begins, and is missing while the function need not exist. */
  #life?: symbol;

  constructor(
    readonly subject: Subject,
    private readonly dice: () => number,
    private readonly shareOfLarge = 0.1,
  ) {}

  async run(isOver: () => boolean) {
    const repeat = async (step: () => Promise<void>, longestPauseMs: number, dice = Math.random) => {
      while (!isOver()) {
        await step().catch((error) => this.faults.push(String(error)));
        await Bun.sleep(dice() * longestPauseMs);
      }
    };
    const change = () => this.#change(this.#live !== ABSENT && this.dice() < 0.25);
    const callers = Array.from({ length: CALLERS }, () => repeat(() => this.#call(), 200));
    await Promise.all([repeat(change, 500, this.dice), ...callers]);
    if (this.#live !== ABSENT) await this.#change(true);
  }

  async #change(isRemoval: boolean) {
    const [from, to] = [this.#live, isRemoval ? ABSENT : ++this.#issued];
    if (isRemoval) this.#life = undefined;
    this.requested.push(to);
    expectAccepted(await this.subject.change(from, to, this.dice() < this.shareOfLarge));
    this.acknowledged = this.requested.length - 1;
    expect(await this.subject.settle()).toBe(!isRemoval);
    this.#live = to;
    this.#oldestAllowed = isRemoval ? this.#issued + 1 : to;
    if (isRemoval) this.counts.deletes++;
    else this.counts[from === ABSENT ? "creates" : "updates"]++;
    if (!isRemoval) this.#life ??= Symbol();
    await this.#call();
  }

  async #call() {
    const [life, oldestAllowed] = [this.#life, this.#oldestAllowed];
    this.counts.calls++;
    const version = await this.subject.answering();
    const isRight = version === ABSENT ? !life || life !== this.#life : version >= oldestAllowed;
    if (!isRight)
      throw new Error(`${this.subject} answered as v${version}, after v${oldestAllowed} was live`);
  }
}
