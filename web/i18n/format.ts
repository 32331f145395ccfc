import { locale } from "./index.ts";

type Moment = string | number;

export function formatNumber(value: number, maximumFractionDigits = 0): string {
  return value.toLocaleString(locale, { maximumFractionDigits });
}

function inUnit(value: number, unit: string, maximumFractionDigits = 0): string {
  return value.toLocaleString(locale, { style: "unit", unit, maximumFractionDigits });
}

export function formatLatency(ms: number): string {
  return ms < 1000 ? inUnit(ms, "millisecond", ms < 10 ? 1 : 0) : inUnit(ms / 1000, "second", 2);
}

export function formatMegabytes(megabytes: number): string {
  return inUnit(megabytes, "megabyte");
}

export function formatSeconds(seconds: number): string {
  return inUnit(seconds, "second");
}

export function formatSize(bytes: number): string {
  if (bytes < 1e3) return bytes.toLocaleString(locale, { style: "unit", unit: "byte", unitDisplay: "long" });
  return bytes < 1e6 ? inUnit(bytes / 1e3, "kilobyte", 1) : inUnit(bytes / 1e6, "megabyte", 1);
}

export function formatShare(part: number, whole: number): string {
  // Russian may have a space before the sign, but the server's sentences have none.
  return `${formatNumber(whole && (100 * part) / whole, 1)}%`;
}

/** Takes "2026-01". */
export function formatMonth(month: string): string {
  const text = new Date(month).toLocaleDateString(locale, {
    month: "long",
    year: "numeric",
    timeZone: "UTC",
  });
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function formatDateTime(moment: Moment, timeStyle: "short" | "medium" = "short"): string {
  return new Date(moment).toLocaleString(locale, { dateStyle: "medium", timeStyle, hourCycle: "h23" });
}

export function formatTime(moment: Moment, timeStyle: "short" | "medium" = "medium"): string {
  return new Date(moment).toLocaleTimeString(locale, { timeStyle, hourCycle: "h23" });
}

export function formatDay(moment: Moment): string {
  return new Date(moment).toLocaleDateString(locale, { month: "short", day: "numeric" });
}

/** In its two largest units, such as "1 hr 5 min". */
export function formatSpan(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const parts = Object.entries({
    day: seconds / 86_400,
    hour: (seconds / 3600) % 24,
    minute: (seconds / 60) % 60,
    second: seconds % 60,
  });
  const first = parts.findIndex(([unit, count]) => count >= 1 || unit === "second");
  return parts
    .slice(first, first + 2)
    .filter(([, count], index) => index === 0 || count >= 1)
    .map(([unit, count]) => inUnit(Math.floor(count), unit))
    .join(" ");
}
