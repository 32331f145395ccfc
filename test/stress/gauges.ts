import { readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";

export function residentMb(pid: number) {
  return statusMb(pid, "VmRSS");
}

/** Open files, pipes and sockets. Connections that callers keep alive are theirs to close, and do not count. */
export function descriptors(pid: number) {
  const established = readFileSync(`/proc/${pid}/net/tcp`, "utf8")
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter((columns) => columns[3] === "01")
    .map((columns) => `socket:[${columns[9]}]`);
  return readdirSync(`/proc/${pid}/fd`).filter((descriptor) => {
    try {
      return !established.includes(readlinkSync(`/proc/${pid}/fd/${descriptor}`));
    } catch {
      return false;
    }
  }).length;
}

/** The median of each fifth of a series. */
export function fifths(samples: number[]) {
  return [0, 1, 2, 3, 4].map((fifth) => {
    const part = samples.slice((samples.length * fifth) / 5, (samples.length * (fifth + 1)) / 5);
    return part.sort((a, b) => a - b)[part.length >> 1];
  });
}

/** The most memory that a process held during some work, by the kernel's own count. */
export async function peakMbDuring(pid: number, work: () => Promise<void>) {
  writeFileSync(`/proc/${pid}/clear_refs`, "5");
  await work();
  return statusMb(pid, "VmHWM");
}

function statusMb(pid: number, field: string) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Math.round(Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(status)[1]) / 1024);
}
