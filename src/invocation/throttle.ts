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
}

/** Keeps one tenant's callers from taking what all share. Each replica counts for itself. */
export class Throttle {
  readonly #allowances = new Map<string, Allowance>();

  constructor(
    private readonly limits: ThrottleLimits,
    private readonly now: () => number = () => performance.now(),
  ) {}

  /** Admits one call, and answers with what to call when it ends. */
  enter(namespace: string): () => void {
    const { rate, concurrency } = this.limits;
    const allowance = this.#allowanceOf(namespace);
    if (concurrency > 0 && allowance.underWay >= concurrency) {
      throw new Problem(
        "rate_limited",
        `This tenant has ${concurrency} calls under way, which is the limit (SLESS_CONCURRENCY_LIMIT).`,
      );
    }
    if (rate > 0 && allowance.tokens < 1) {
      throw new Problem(
        "rate_limited",
        `This tenant is past the limit of ${rate} calls a second (SLESS_RATE_LIMIT).`,
      );
    }
    allowance.tokens--;
    allowance.underWay++;
    return () => {
      allowance.underWay--;
    };
  }

  #allowanceOf(namespace: string): Allowance {
    const { rate } = this.limits;
    const now = this.now();
    const allowance = this.#allowances.get(namespace) ?? { tokens: rate, countedAt: now, underWay: 0 };
    this.#allowances.set(namespace, allowance);
    allowance.tokens = Math.min(rate, allowance.tokens + ((now - allowance.countedAt) * rate) / 1000);
    allowance.countedAt = now;
    return allowance;
  }
}
