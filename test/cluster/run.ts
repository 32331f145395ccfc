/**
 * `npm run test:cluster [-- install|pods|policies [ARGUMENTS OF bun test]]`: the tests of this folder in a cluster that has
 * Fission's CRDs but no Fission, and then those of `pods/` in one that has neither.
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
  return [process.execPath, "test", "--timeout", "300000", ...files, ...testArguments];
}

const suites = {
  install() {
    const items = upstreamCrds("v1.22.0") ?? generatedCrds("v1.22.0");
    const crds = scratchDirectory({ "crds.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) });
    return inCluster(testsIn("."), { crds });
  },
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
  throw new Error(`There is no suite "${only}". Choose install, pods or policies.`);
for (const name of only ? [only] : Object.keys(suites)) {
  const status = await suites[name]();
  if (status !== 0) process.exit(status);
}
