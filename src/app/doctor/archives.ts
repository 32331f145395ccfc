import { variableOf } from "#backends/fission/cluster/installation.ts";
import { type Checks, failure, ok, type Verdict } from "./check.ts";
import type { Cluster } from "./cluster.ts";

export function archiveChecks(cluster: Cluster): Checks {
  return { archives: () => pruner(cluster) };
}

/** Fission's pruner keeps only the archives of Packages in its static namespace list, whatever the tenancy. */
async function pruner(cluster: Cluster): Promise<Verdict> {
  if (variableOf(await cluster.component("storagesvc"), "PRUNE_ENABLED") === "false")
    return ok("Fission's archive pruner is off.");
  const mode = await cluster.tenancy();
  if (mode === "static") return ok("Fission's archive pruner spares the namespaces that Fission watches.");
  return failure(
    `With ${mode} tenancy Fission's archive pruner does not see tenants' Packages, and deletes their archives.`,
    "Set Fission's Helm value storagesvc.archivePruner.enabled=false.",
  );
}
