export interface ResponsivenessOptions {
  /** Sends a request that the instance answers without its handler, on the thread or loop that takes calls. */
  ping(): Promise<unknown>;
  /** An instance that takes longer than this to answer is blocked. */
  patienceMs: number;
  /** Called when a ping has been answered or is overdue. */
  onChange(): void;
}

/** A function's only instance is pinged just when it has been silent for this long, since there is no other to choose. */
const SILENT_MS = 50;

/** Whether an instance that has calls under way could begin another now, or is held up by one that computes. */
export class Responsiveness {
  isBlocked = false;
  /** True only while `onChange` reports an answer, since the very next call may block it. */
  hasJustAnswered = false;
  #heardAt = 0;
  #pingedAt = 0;
  #isPinging = false;

  constructor(private readonly options: ResponsivenessOptions) {}

  get isSilent(): boolean {
    return performance.now() - this.#heardAt > SILENT_MS;
  }

  get blockedMs(): number {
    return this.isBlocked ? performance.now() - this.#pingedAt : 0;
  }

  noteActivity(): void {
    this.#heardAt = performance.now();
  }

  /** A ping that fails counts as an answer. The next call then meets the same fault, and reports it. */
  check(): void {
    if (this.#isPinging) return;
    this.#isPinging = true;
    this.#pingedAt = performance.now();
    const { ping, patienceMs, onChange } = this.options;
    const timer = setTimeout(() => {
      this.isBlocked = true;
      onChange();
    }, patienceMs);
    const answered = (): void => {
      clearTimeout(timer);
      this.noteActivity();
      this.isBlocked = false;
      this.#isPinging = false;
      this.hasJustAnswered = true;
      onChange();
      this.hasJustAnswered = false;
    };
    ping().then(answered, answered);
  }
}

export interface Candidate {
  calls: number;
  readonly responsiveness: Responsiveness;
}

/**
 * Chooses the first instance that is idle, so that the rest can end, or else the least busy one that answers a ping.
 * While a ping is out it returns `checking`, and `onChange` tells when to choose again.
 */
export function chooseInstance<T extends Candidate>(
  instances: Iterable<T>,
  { concurrency, maxScale }: { concurrency: number; maxScale: number },
): T | "checking" | "blocked" | "full" {
  let best: T | undefined;
  let lack: "blocked" | "full" = "full";
  for (const instance of instances) {
    const { calls, responsiveness } = instance;
    if (calls >= concurrency) continue;
    if (responsiveness.isBlocked) lack = "blocked";
    else if (calls === 0) return withActivity(instance);
    else if (isBetter(instance, best)) best = instance;
  }
  return best ? ifResponsive(best, maxScale) : lack;
}

function ifResponsive<T extends Candidate>(instance: T, maxScale: number): T | "checking" {
  const { responsiveness } = instance;
  if (responsiveness.hasJustAnswered || (maxScale === 1 && !responsiveness.isSilent)) return instance;
  responsiveness.check();
  return "checking";
}

function withActivity<T extends Candidate>(instance: T): T {
  instance.responsiveness.noteActivity();
  return instance;
}

function isBetter(instance: Candidate, other: Candidate | undefined): boolean {
  if (!other || instance.responsiveness.hasJustAnswered) return true;
  return !other.responsiveness.hasJustAnswered && instance.calls < other.calls;
}
