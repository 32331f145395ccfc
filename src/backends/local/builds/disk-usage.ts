// Measures what a build has on disk.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { largeTask } from "#bundle/index.ts";
import { SYSTEM_PATH } from "#support/mount-set.ts";

export interface DiskUsage {
  bytes: number;
  /** Whether the build has taken away the permission to look into one of its folders. */
  isIncomplete: boolean;
}

/** An empty file has no blocks, but the disk has room for only so many. */
export const BYTES_PER_FILE = 1024;

// du lists every file, and then the total. Unlike a walk by paths, it follows no link and reaches any depth.
const MEASURE = `LC_ALL=C du -akx "$0" | awk '{ total = $1 } END { print NR, total }'`;

/** `pid` leads the processes whose open files count too. */
export const diskUsageOf = largeTask(
  "diskUsage",
  async (directory: string, pid?: number): Promise<DiskUsage> => {
    const du = Bun.spawn(["/bin/sh", "-c", MEASURE, directory], {
      env: { PATH: `${SYSTEM_PATH}:${process.env.PATH}` },
      stderr: "pipe",
    });
    // It also complains of each file that went while it ran.
    const [output, complaints] = await Promise.all([du.stdout.text(), du.stderr.text()]);
    const [, files, kilobytes] = /^(\d+) (\d+)$/m.exec(output) ?? [];
    if (!files) throw new Error(`A build's folder could not be measured: ${complaints.slice(0, 500)}`);
    const deleted = pid ? bytesOfDeletedFiles(pid, statSync(directory).dev) : 0;
    return {
      bytes: Number(kilobytes) * 1024 + Number(files) * BYTES_PER_FILE + deleted,
      isIncomplete: /: Permission denied$/m.test(complaints),
    };
  },
);

/** A deleted file keeps its blocks while it is open. Only Linux shows those. */
function bytesOfDeletedFiles(leader: number, device: number): number {
  const sizes = new Map<number, number>();
  for (const pid of withDescendants(leader)) {
    for (const descriptor of unlessGone(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const file = unlessGone(() => statSync(`/proc/${pid}/fd/${descriptor}`));
      if (file?.nlink === 0 && file.dev === device) sizes.set(file.ino, file.blocks * 512 + BYTES_PER_FILE);
    }
  }
  return sizes.values().reduce((sum, size) => sum + size, 0);
}

function withDescendants(leader: number): Set<number> {
  const pids = (unlessGone(() => readdirSync("/proc")) ?? []).map(Number).filter(Number.isInteger);
  const children = Map.groupBy(pids, (pid) =>
    Number(/^PPid:\s+(\d+)/m.exec(unlessGone(() => readFileSync(`/proc/${pid}/status`, "utf8")) ?? "")?.[1]),
  );
  const found = new Set([leader]);
  for (const pid of found) for (const child of children.get(pid) ?? []) found.add(child);
  return found;
}

/** A process may end, or close a file, at any time. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
