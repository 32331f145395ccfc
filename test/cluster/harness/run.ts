/**
 * Boots a Kubernetes cluster in namespaces of its own, runs a command there, and removes it all.
 *
 *     bun test/cluster/harness/run.ts [--crds FILE_OR_FOLDER]… [--nodes 2] [--enforce-policies] -- COMMAND
 */
import { join } from "node:path";
import { readInvocation } from "./invocation.ts";
import { unmetForPolicies, unmetRequirements } from "./requirements.ts";

const args = process.argv.slice(2);
const { command, enforcePolicies } = readInvocation(args);

const unmet = [...unmetRequirements(), ...(enforcePolicies ? unmetForPolicies() : [])].join("; ");
if (unmet) {
  const isRequired = process.env.CI === "true";
  console.warn(`${isRequired ? "Cannot run" : "Skipping"} "${command.join(" ")}": ${unmet}`);
  process.exit(isRequired ? 1 : 0);
}

// The guardian has a session of its own and hears of this process's death, so it tidies up even after SIGKILL.
const guardian = ["setpriv", "--pdeathsig", "TERM", "bash", join(import.meta.dir, "guard.sh")];
const cluster = Bun.spawn([...guardian, process.execPath, join(import.meta.dir, "boot.ts"), ...args], {
  stdio: ["inherit", "inherit", "inherit"],
  detached: true,
});

const stop = (): void => cluster.kill("SIGTERM");
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);

const parent = process.ppid;
setInterval(() => process.ppid === parent || stop(), 500);

process.exit(await cluster.exited);
