import { readFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { release } from "node:os";
import { MB } from "#support/bodies.ts";
import type { Sandbox } from "./sandbox.ts";

const prlimit = Bun.which("prlimit");

export const MOST_PROCESSES = 256;
const MOST_TASKS = 512;
const BUILD_MEMORY_BYTES = 2048 * MB;
const BUILD_FILE_BYTES = 1024 * MB;
const LEAST_ROOM_BYTES = 256 * 1024;
const POLL_MS = 500;
const POLLS_AT_THE_LIMIT = 3;

export const canLimitResources = prlimit !== null;

/** Caps a running process, and whatever it starts from now on. */
export async function limitProcess(sandbox: Sandbox, pid: number, memoryBytes: number): Promise<void> {
  if (!prlimit) return;
  const data = Math.ceil(memoryBytes) + untouchedBytesOf(pid);
  const command = [prlimit, `--pid=${pid}`, `--data=${data}`, ...commonLimits(sandbox)];
  const limiter = Bun.spawn(command, { env: {}, stdout: "ignore", stderr: "pipe" });
  if ((await limiter.exited) !== 0) throw new Error(`prlimit failed: ${await limiter.stderr.text()}`);
}

export function limitedBuild(sandbox: Sandbox, command: string[]): string[] {
  if (!prlimit) return command;
  const limits = [`--data=${BUILD_MEMORY_BYTES}`, `--fsize=${BUILD_FILE_BYTES}`, ...commonLimits(sandbox)];
  return ["prlimit", ...limits, "--", ...command];
}

function commonLimits(sandbox: Sandbox): string[] {
  // Before Linux 5.14, tasks are counted per user, not per sandbox.
  const isCountedApart =
    sandbox.status.active && release().localeCompare("5.14", "en", { numeric: true }) >= 0;
  return ["--core=0", ...(isCountedApart ? [`--nproc=${MOST_TASKS}`] : [])];
}

/**
 * Calls back if a process stays at its memory limit, until the result is disposed of. CPython needs memory to
 * raise a MemoryError, and with none at all it tries for ever.
 */
export function watchExhaustion(pid: number, onExhausted: () => void): Disposable {
  let polls = 0;
  const timer = setInterval(async () => {
    const [status = "", limits = ""] = await Promise.all(
      ["status", "limits"].map((name) => readFile(`/proc/${pid}/${name}`, "utf8").catch(() => "")),
    );
    const limit = Number(/^Max data size\s+(\d+)/m.exec(limits)?.[1]);
    polls = limit - bytesIn(status, "VmData") < LEAST_ROOM_BYTES ? polls + 1 : 0;
    if (polls === POLLS_AT_THE_LIMIT) onExhausted();
  }, POLL_MS).unref();
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

/**
 * Calls `onExcess` when a sandbox has too many processes. The kernel's own limit does not apply to root, and
 * only makes forks fail, which leaves a fork loop spinning.
 */
export function watchProcessCount(pid: number, ended: Promise<unknown>, onExcess: () => void): void {
  const timer = setInterval(async () => {
    // The sandbox's own /proc lists its processes and no others.
    const entries = await readdir(`/proc/${pid}/root/proc`).catch(() => []);
    if (entries.filter((name) => /^\d/.test(name)).length > MOST_PROCESSES) onExcess();
  }, POLL_MS).unref();
  void ended.then(() => clearInterval(timer));
}

/** The kernel's limit counts reserved but unused memory, such as thread stacks. A pod's limit does not. */
function untouchedBytesOf(pid: number): number {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Math.max(bytesIn(status, "VmData") - bytesIn(status, "RssAnon"), 0);
}

function bytesIn(status: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(status)?.[1] ?? 0) * 1024;
}
