/**
 * `npm run test:cluster [-- install|nodes|pods|policies [ARGUMENTS OF bun test]]`. Each suite has a cluster of its own.
 * `install` is the tests of this folder, with Fission's CRDs but no Fission. The others are those of their folders.
 */
import { join } from "node:path";
import { removeScratch, repositoryRoot, scratchDirectory } from "#test/files.ts";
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
    return inCluster(testsIn("."), { crds, isQuiet: !only });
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

/** `install` and `nodes` mostly wait for Kubernetes' timers, so they run side by side. The others keep every core busy. */
const stages = only ? [[only]] : [["install", "nodes"], ["pods"], ["policies"]];

if (only && !Object.hasOwn(suites, only))
  throw new Error(`There is no suite "${only}". Choose one of: ${Object.keys(suites).join(", ")}.`);
// Two suites would otherwise build these at once.
await Bun.$`${process.execPath} scripts/build.ts sless base-images`.cwd(repositoryRoot);
for (const names of stages) {
  const failure = (await Promise.all(names.map((name) => suites[name]()))).find((status) => status !== 0);
  if (failure) process.exit(failure);
}
