import type { Tenant } from "#auth/tenant.ts";
import { FairSlots } from "#support/fair-slots.ts";
import type { Log } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { ChatReviewer } from "./chat-reviewer.ts";
import { type Excerpt, type ReviewedCode, takeExcerpt } from "./excerpt.ts";
import type { Verdict } from "./prompt.ts";

type Author = Pick<Tenant, "namespace">;

/** A second opinion on tenants' code. It is no security boundary: whatever cannot be reviewed is deployed. */
export interface CodeReview {
  /** Whether `check` reviews this tenant's code. Callers use it to avoid loading code needlessly. */
  covers(tenant: Author): boolean;
  /**
   * Fails with `bad_request` if the code is refused, and otherwise returns warnings for its author.
   * It can take many seconds: call it before anything is stored, and under no lock.
   */
  check(tenant: Author, bundle: ReviewedCode): Promise<string[]>;
}

export const noReview: CodeReview = { covers: () => false, check: async () => [] };

interface ReviewOptions {
  reviewer: ChatReviewer;
  reportsOnly: boolean;
  isExempt(namespace: string): boolean;
  maxBytes: number;
  log: Log;
}

const MAX_CACHED = 1000;
/** Without a bound, one tenant could use up the model's rate limit, and all code would go unreviewed. */
const REVIEWS_AT_ONCE = 20;

export class ModelReview implements CodeReview {
  /** An LRU cache, keyed by the tenant and the text. */
  readonly #verdicts = new Map<string, Promise<Verdict>>();
  readonly #slots = new FairSlots(REVIEWS_AT_ONCE);

  constructor(private readonly options: ReviewOptions) {}

  covers({ namespace }: Author): boolean {
    return !this.options.isExempt(namespace);
  }

  async check({ namespace }: Author, bundle: ReviewedCode): Promise<string[]> {
    if (!this.covers({ namespace })) return [];
    const { log, maxBytes, reportsOnly } = this.options;
    const { files, cut } = await takeExcerpt(bundle, maxBytes);
    const warn = (warning: string): string[] => {
      log.warn({ namespace }, warning);
      return [warning];
    };
    if (files.length === 0) return warn(say("review_without_text"));

    const judged = await this.#verdictOn(namespace, files).catch(messageOf);
    if (typeof judged === "string") return warn(say("review_unavailable", { cause: judged }));
    if (judged.verdict === "safe") return cut.length > 0 ? warn(describeCut(cut, maxBytes)) : [];
    if (reportsOnly) return warn(say("review_reported", { reason: judged.reason }));
    const refusal = say("review_refused", { reason: judged.reason });
    warn(refusal);
    throw new Problem("bad_request", refusal);
  }

  /** Verdicts are cached, because one apply sends the same code several times. Failures are not cached. */
  #verdictOn(namespace: string, files: Excerpt["files"]): Promise<Verdict> {
    const key = sha256Hex(JSON.stringify([namespace, files]));
    const verdict =
      this.#verdicts.get(key) ?? this.#slots.run(namespace, () => this.options.reviewer.judge(files));
    this.#verdicts.delete(key);
    this.#verdicts.set(key, verdict);
    verdict.catch(() => this.#verdicts.delete(key));
    const [oldest = ""] = this.#verdicts.keys();
    if (this.#verdicts.size > MAX_CACHED) this.#verdicts.delete(oldest);
    return verdict;
  }
}

function describeCut(cut: string[], maxBytes: number): string {
  const first = JSON.stringify(cut[0]?.slice(0, 200));
  const files = cut.length > 1 ? say("and_more", { list: first, count: cut.length - 1 }) : first;
  return say("review_partial", { size: maxBytes / 1024, files });
}
