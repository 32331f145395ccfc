// Holds a build to its share of the disk. A quota would need root and a file system that has them, so it is measured.

import { statfs } from "node:fs/promises";
import { pause } from "#support/async.ts";
import { MB } from "#support/bodies.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { BYTES_PER_FILE, diskUsageOf } from "./disk-usage.ts";

const POLL_MS = 100;
const MEASURE_EVERY_MS = 2000;

export class DiskLimit {
  constructor(
    private readonly directory: string,
    private readonly limitBytes: number,
  ) {}

  /** Fails if the build is past the limit. `pid` is that of a build that still runs. */
  async check(pid?: number): Promise<number> {
    let usage = await diskUsageOf(this.directory, pid);
    // A tool may make a folder first, and give it its permissions afterwards.
    if (pid && usage.isIncomplete) usage = await pause(POLL_MS).then(() => diskUsageOf(this.directory, pid));
    const limit = say("build_disk_limit", { size: this.limitBytes / MB });
    if (usage.bytes > this.limitBytes)
      throw new Problem("build_failed", coded("build_disk_exceeded", { limit }));
    if (pid && usage.isIncomplete)
      throw new Problem("build_failed", coded("build_folder_unreadable", { limit }));
    return usage.bytes;
  }

  /**
   * Fails when the build passes the limit, and resolves when the signal aborts. Measuring reads every folder, so it is
   * done seldom, unless the whole disk has grown by what the build had left.
   */
  async watch(pid: number, signal: AbortSignal): Promise<void> {
    let [leftBytes, dueAt] = [this.limitBytes, performance.now() + MEASURE_EVERY_MS];
    let before = await this.#takenOfDisk();
    while (
      await pause(POLL_MS, signal).then(
        () => true,
        () => false,
      )
    ) {
      const taken = await this.#takenOfDisk();
      leftBytes -= Math.max(taken - before, 0);
      before = taken;
      const started = performance.now();
      if (leftBytes >= 0 && started < dueAt) continue;
      leftBytes = this.limitBytes - (await this.check(pid));
      dueAt = performance.now() + Math.max(MEASURE_EVERY_MS, 10 * (performance.now() - started));
    }
  }

  async #takenOfDisk(): Promise<number> {
    const { blocks, bfree, bsize, files, ffree } = await statfs(this.directory);
    return (blocks - bfree) * bsize + (files - ffree) * BYTES_PER_FILE;
  }
}
