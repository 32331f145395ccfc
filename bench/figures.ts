/** One line of the report: a ratio or an amount, and what it must reach. */
export interface Figure {
  work: string;
  /** The measurements that the value was made from. */
  detail: string;
  value: number;
  unit: string;
  goal?: { atLeast: number } | { atMost: number };
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export async function timed(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Measures each in turn, round after round, so that a change in the machine's load falls on all alike. */
export async function mediansOf(
  rounds: number,
  measures: ((round: number) => Promise<number>)[],
): Promise<number[]> {
  const samples = measures.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measures.entries()) samples[index].push(await measure(round));
  }
  return samples.map(median);
}

export function shown(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

export function milliseconds(value: number): string {
  return value < 1000 ? `${shown(value)} ms` : `${shown(value / 1000)} s`;
}

/** Prints the figure, and says whether it reaches its goal. */
export function report({ work, detail, value, unit, goal }: Figure): boolean {
  const holds = !goal || ("atLeast" in goal ? value >= goal.atLeast : value <= goal.atMost);
  const bound = goal && ("atLeast" in goal ? `at least ${goal.atLeast}` : `at most ${goal.atMost}`);
  const verdict = goal ? ` (${holds ? "holds" : "MISSES"}: ${bound}${unit})` : "";
  console.log(`${work}: ${shown(value)}${unit}${verdict}\n    ${detail}`);
  return holds;
}

export async function medianTime(count: number, work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  while (times.length < count) times.push(await timed(work));
  return median(times);
}
