import { pause } from "#support/async.ts";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

export interface ThrottleLimits {
  /** Calls a second; a tenant that was quiet may make that many at once. 0 is no limit. */
  rate: number;
  /** Calls under way. 0 is no limit. */
  concurrency: number;
}

interface Allowance {
  tokens: number;
  countedAt: number;
  underWay: number;
  /** Calls that wait their turn. Room is kept for them, or a busy tenant's callers would always take it first. */
  waiting: number;
}

const TURN_POLL_MS = 25;

/** Keeps one tenant's callers from taking what all share. Each replica counts for itself. */
export class Throttle {
  readonly #allowances = new Map<string, Allowance>();

  constructor(
    private readonly limits: ThrottleLimits,
    private readonly now: () => number = () => performance.now(),
  ) {}

  /** Admits one call, and answers with what to call when it ends. */
  enter(namespace: string): () => void {
    const allowance = this.#allowanceOf(namespace);
    const refusal = this.#refusalOf(allowance, allowance.waiting);
    if (refusal) throw new Problem("rate_limited", refusal);
    return admit(allowance);
  }

  /** Like `enter`, but it waits for room. */
  async enterInTurn(namespace: string, signal: AbortSignal): Promise<() => void> {
    const allowance = this.#allowanceOf(namespace);
    allowance.waiting++;
    try {
      while (this.#refusalOf(this.#allowanceOf(namespace), 0)) await pause(TURN_POLL_MS, signal);
      return admit(allowance);
    } finally {
      allowance.waiting--;
    }
  }

  #refusalOf({ underWay, tokens }: Allowance, reserved: number): string | undefined {
    const { rate, concurrency } = this.limits;
    if (concurrency > 0 && underWay + reserved >= concurrency)
      return say("concurrency_limit_reached", { limit: concurrency });
    if (rate > 0 && tokens < 1 + reserved) return say("rate_limit_reached", { limit: rate });
    return undefined;
  }

  #allowanceOf(namespace: string): Allowance {
    const { rate } = this.limits;
    const now = this.now();
    const allowance = this.#allowances.get(namespace) ?? {
      tokens: rate,
      countedAt: now,
      underWay: 0,
      waiting: 0,
    };
    this.#allowances.set(namespace, allowance);
    allowance.tokens = Math.min(rate, allowance.tokens + ((now - allowance.countedAt) * rate) / 1000);
    allowance.countedAt = now;
    return allowance;
  }
}

function admit(allowance: Allowance): () => void {
  allowance.tokens--;
  allowance.underWay++;
  return () => {
    allowance.underWay--;
  };
}
