import { join } from "node:path";
import { repositoryRoot } from "#test/files.ts";

interface Options {
  crds?: string;
  nodes?: 1 | 2;
  enforcePolicies?: boolean;
  environment?: object;
}

/** Runs a command in a cluster of its own, and answers with its exit status. */
export function inCluster(
  command: string[],
  { crds, nodes = 1, enforcePolicies, environment }: Options = {},
) {
  const harness = Bun.spawn(
    [
      process.execPath,
      join(import.meta.dir, "harness", "run.ts"),
      ...(crds ? ["--crds", crds] : []),
      `--nodes=${nodes}`,
      ...(enforcePolicies ? ["--enforce-policies"] : []),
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
