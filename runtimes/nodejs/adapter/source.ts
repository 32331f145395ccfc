import { execFileSync } from "node:child_process";

/**
 * The adapter as one JavaScript module. Import this as a macro, so that executables hold the text.
 * A macro cannot call `Bun.build`, hence the child process.
 */
export function adapterSource(): string {
  return execFileSync(process.execPath, ["build", "main.ts", "--target=node", "--format=esm"], {
    cwd: import.meta.dirname,
    encoding: "utf8",
  });
}
