// A process of its own that calls a URL at a steady rate, so that nothing else that a benchmark does delays its calls.
// Arguments: the URL and the server's pid. It calls until its input ends, and then prints a `CallReport`.
import { readFileSync } from "node:fs";

export interface CallReport {
  milliseconds: number[];
  failures: string[];
  /** The most processor time that the serving thread used while one call waited. Other load does not change it. */
  longestStallMs: number;
}

const INTERVAL_MS = 5;
const [url, pid] = process.argv.slice(2);
const report: CallReport = { milliseconds: [], failures: [], longestStallMs: 0 };

function servingThreadMs(): number {
  return Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/schedstat`, "utf8"), 10) / 1e6;
}

async function call(): Promise<void> {
  const used = servingThreadMs();
  const started = performance.now();
  const response = await fetch(url);
  const text = await response.text();
  report.milliseconds.push(performance.now() - started);
  report.longestStallMs = Math.max(report.longestStallMs, servingThreadMs() - used);
  if (!response.ok) report.failures.push(`${response.status} ${text}`);
}

for (let warmUps = 0; warmUps < 300; warmUps++) await call();
Object.assign(report, { milliseconds: [], longestStallMs: 0 });
console.log("ready");

// A call does not wait for the one before it, or a long stall would count as one slow call.
const calls: Promise<void>[] = [];
const timer = setInterval(() => calls.push(call()), INTERVAL_MS);
await Bun.stdin.text();
clearInterval(timer);
await Promise.all(calls);
await Bun.write(Bun.stdout, `${JSON.stringify(report)}\n`);
