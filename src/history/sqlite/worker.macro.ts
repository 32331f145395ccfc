import { execFileSync } from "node:child_process";

/**
 * The worker as one module of text, so that a checkout, the npm package and an executable all start it alike.
 * A macro cannot call `Bun.build`, hence the child process.
 */
export function workerSource(): string {
  return execFileSync(process.execPath, ["build", "worker.ts", "--target=bun"], {
    cwd: import.meta.dirname,
    encoding: "utf8",
  });
}
