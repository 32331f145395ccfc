/** `npm run test:cluster`: the tests of this folder, in one cluster that has Fission's CRDs but no Fission. */
import { join } from "node:path";
import { removeScratch, repositoryRoot, scratchDirectory } from "#test/files.ts";
import { generatedCrds, upstreamCrds } from "#test/fission-crds.ts";

process.on("exit", removeScratch);

const items = upstreamCrds("v1.22.0") ?? generatedCrds("v1.22.0");
const crds = scratchDirectory({ "crds.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) });

const files = new Bun.Glob("*.{cluster,test}.ts").scanSync({ cwd: import.meta.dir, absolute: true });
const tests = [process.execPath, "test", "--timeout", "180000", ...files, ...process.argv.slice(2)];
const harness = Bun.spawn(
  [process.execPath, join(import.meta.dir, "harness", "run.ts"), "--crds", crds, "--", ...tests],
  { cwd: repositoryRoot, stdio: ["inherit", "inherit", "inherit"] },
);
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => harness.kill());

process.exit(await harness.exited);
