import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";

// The copier of stderr starts only when that of stdout has ended, as it may on a busy machine.
const LATE_COPIER = `
  . "$0"
  state=$PWD start_command='echo "no database" >&2'
  mkdir app && mkfifo out err both
  export_variables() { :; }
  tee() {
    if [ -z "$copiers" ]; then command tee "$@"; touch ended; return; fi
    until [ -f ended ]; do sleep 0.01; done
    exec tee "$@"
  }
  start_server
  wait "$keeper"
  kill $copiers`;

test("the last output of a server that ends at once is kept", async () => {
  const cwd = scratchDirectory();
  const command = ["/bin/sh", "-c", LATE_COPIER, join(import.meta.dir, "server.sh")];
  await Bun.spawn(command, { cwd, stdout: "ignore", stderr: "ignore" }).exited;
  expect(readFileSync(join(cwd, "output"), "utf8")).toBe("no database\n");
});
