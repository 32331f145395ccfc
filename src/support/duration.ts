const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
/** The sticky flag avoids quadratic time on a long run of digits. */
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/gy;

/** The milliseconds in a duration such as `45s`, `1h30m` or `7d`, if it is one. */
export function parseDuration(text: string): number | undefined {
  if (text === "" || text.replace(PART, "") !== "") return undefined;
  let total = 0;
  for (const [, amount, unit = ""] of text.matchAll(PART)) total += Number(amount) * (unitMs[unit] ?? 0);
  return Number.isFinite(total) ? Math.round(total) : undefined;
}
