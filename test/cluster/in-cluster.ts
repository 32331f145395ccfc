import { join } from "node:path";
import { repositoryRoot } from "#test/files.ts";

/** Runs a command in a cluster of its own, and answers with its exit status. */
export function inCluster(
  command: string[],
  { crds, environment }: { crds?: string; environment?: object } = {},
) {
  const harness = Bun.spawn(
    [
      process.execPath,
      join(import.meta.dir, "harness", "run.ts"),
      ...(crds ? ["--crds", crds] : []),
      "--",
      ...command,
    ],
    {
      cwd: repositoryRoot,
      stdio: ["inherit", "inherit", "inherit"],
      env: { ...process.env, ...environment },
    },
  );
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => harness.kill());
  return harness.exited;
}
