/**
 * `npm run test:cluster [-- install|nodes|pods|policies [ARGUMENTS OF bun test]]`. Each suite has a cluster of its own.
 * `install` is the tests of this folder, with Fission's CRDs but no Fission. The others are those of their folders.
 */
import { join } from "node:path";
import { removeScratch, scratchDirectory } from "#test/files.ts";
import { generatedCrds, upstreamCrds } from "#test/fission-crds.ts";
import { apps, installed } from "../styles/own-servers.ts";
import { unmetForPolicies } from "./harness/requirements.ts";
import { inCluster } from "./in-cluster.ts";
import { withPackages } from "./pods/packages.ts";

process.on("exit", removeScratch);

const [only, ...testArguments] = process.argv.slice(2);

function testsIn(folder: string) {
  const files = new Bun.Glob("*.cluster.ts").scanSync({ cwd: join(import.meta.dir, folder), absolute: true });
  return [process.execPath, "test", "--timeout", "600000", ...files, ...testArguments];
}

const suites = {
  install() {
    const items = upstreamCrds("v1.22.0") ?? generatedCrds("v1.22.0");
    const crds = scratchDirectory({ "crds.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) });
    return inCluster(testsIn("."), { crds });
  },
  nodes: () => inCluster(testsIn("nodes"), { nodes: 2 }),
  async pods() {
    for (const name of Object.keys(apps)) await installed(name);
    return inCluster(testsIn("pods"), { environment: await withPackages() });
  },
  // No package has kube-router, so CI does without it. Asked for by name, the suite runs its own trial regardless.
  async policies() {
    const unmet = unmetForPolicies().join("; ");
    if (unmet)
      console.warn(`The test cluster can enforce no NetworkPolicy, so that suite is skipped: ${unmet}`);
    if (unmet && !only) return 0;
    return inCluster(testsIn("policies"), { enforcePolicies: !unmet, environment: await withPackages() });
  },
};

if (only && !Object.hasOwn(suites, only))
  throw new Error(`There is no suite "${only}". Choose one of: ${Object.keys(suites).join(", ")}.`);
// One at a time: on a machine that is short of processor time, the pods of `nodes` lose their Leases.
for (const name of only ? [only] : Object.keys(suites)) {
  const status = await suites[name]();
  if (status !== 0) process.exit(status);
}
