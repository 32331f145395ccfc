import { expect } from "bun:test";
import { appendFileSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { MB } from "#support/bodies.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { Server } from "#test/server.ts";

/** Most of it goes to the copies of the providers. */
const DISK_MB = 256;

/**
 * A server with its data and its log on a small disk, which is mounted in a namespace that outlasts the server.
 * Tests reach the disk through `dataDirectory`, a link.
 */
export async function onSmallDisk(settings: Record<string, string> = {}) {
  const [disk, link] = [scratchDirectory(), join(scratchDirectory(), "disk")];
  // `cat` ends with its input, and so with this process.
  const script = `mount -t tmpfs -o size=${DISK_MB}m tmpfs "$0" && touch "$0/log" && exec cat`;
  const holder = Bun.spawn(["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk], {
    stdin: "pipe",
  });
  symlinkSync(`/proc/${holder.pid}/root${disk}`, link);
  await eventually(() => expect(existsSync(join(link, "log"))).toBe(true));

  const enter = ["nsenter", `--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials"];
  const server = new Server(settings, link, [...enter, "sh", "-c", 'exec "$@" 2>>"$0/log"', disk]);
  const filler = join(link, "filler");
  return {
    server,
    start: () => server.start("--data-dir", disk),
    fill() {
      expect(() => {
        for (let written = 0; written < DISK_MB; written++) appendFileSync(filler, Buffer.alloc(MB));
      }).toThrow("ENOSPC");
    },
    makeRoom: () => rmSync(filler),
    async [Symbol.asyncDispose]() {
      await server.stop();
      holder.kill();
    },
  };
}
