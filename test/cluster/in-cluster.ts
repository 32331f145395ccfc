import { openSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";

interface Options {
  crds?: string;
  nodes?: 1 | 2;
  enforcePolicies?: boolean;
  environment?: object;
  /** Prints its output when it has ended, so that it does not mix with another's. */
  isQuiet?: boolean;
}

/** Runs a command in a cluster of its own, and answers with its exit status. */
export async function inCluster(
  command: string[],
  { crds, nodes = 1, enforcePolicies, environment, isQuiet }: Options = {},
) {
  const log = join(scratchDirectory(), "log");
  const output = isQuiet ? openSync(log, "a") : "inherit";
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
      stdio: ["inherit", output, output],
      env: { ...process.env, ...environment },
    },
  );
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => harness.kill());
  const status = await harness.exited;
  if (isQuiet) await Bun.write(Bun.stdout, await Bun.file(log).text());
  return status;
}
