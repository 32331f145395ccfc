// Load from wrk, and the comparison of several servers under it.
import { type Figure, mediansOf, shown } from "./figures.ts";

/** Fails if any request did. */
export async function requestsPerSecond(url: string, seconds = 2, flags: string[] = []): Promise<number> {
  const output = await Bun.$`wrk --threads 1 --connections 20 --duration ${seconds}s ${flags} ${url}`.text();
  if (/Non-2xx|Socket errors/.test(output)) throw new Error(output);
  return Number(/Requests\/sec:\s*([\d.]+)/.exec(output)?.[1]);
}

/** Warms each server, and then gives them turns of a second. */
export async function ratesOf<Name extends string>(
  urls: Record<Name, string>,
  turns: number,
): Promise<Record<Name, number>> {
  const entries = Object.entries<string>(urls);
  for (const [, url] of entries) await requestsPerSecond(url, 2);
  const rates = await mediansOf(
    turns,
    entries.map(
      ([, url]) =>
        () =>
          requestsPerSecond(url, 1),
    ),
  );
  return Object.fromEntries(entries.map(([name], index) => [name, rates[index]])) as Record<Name, number>;
}

export function rateFigure(work: string, [ours, theirs]: number[], atLeast: number): Figure {
  const detail = `${shown(ours)} requests/s against ${shown(theirs)}`;
  return { work, detail, value: ours / theirs, unit: "×", goal: { atLeast } };
}
