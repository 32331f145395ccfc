// Anybody may reach Fission's router, so there an adapter tells what was thrown only to a call with the invoker's key.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { saveArchive } from "#backends/fission/archives.ts";
import { type Bench, startBench } from "#backends/local/engine.suite.ts";
import { writeZip } from "#bundle/index.ts";
import { INVOKER_HEADER, SETTINGS_KEY } from "#languages/adapter.ts";
import { languageNamed } from "#languages/index.ts";
import { Secrets } from "#store/core-kinds.ts";
import { eventually } from "#test/eventually.ts";
import { bundleOfTree } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { BOOM, PATIENCE_MS, talkers } from "./talkers.ts";

const printed: string[] = [];
let bench: Bench;
beforeAll(async () => {
  bench = await startBench({ onOutput: ({ name }, _, line) => printed.push(`${name} ${line}`) });
});
afterAll(() => bench.stop());

/** As a plain Package, for which the engine says nothing of its host and reads no marks, as Fission does not. */
async function deployAdapted(name: string, source: string) {
  const language = languageNamed(name);
  const code = bundleOfTree({ [language.sourceFile(undefined)]: source });
  const entrypoint = language.entrypointOf(code);
  const { files, bare, functionName } = language.adapt(code, entrypoint);
  const archive = await saveArchive(bench.engine.archives, bench.namespace, bare ?? (await writeZip(files)));
  const settings = {
    format: 1,
    version: "ab12",
    number: 7,
    entrypoint,
    env: {},
    probeKey: "p",
    invokerKey: "k",
  };
  await bench.store.create(Secrets, {
    metadata: bench.key(name),
    data: { [SETTINGS_KEY]: btoa(JSON.stringify(settings)) },
  });
  await bench.environment(name, name === "nodejs" ? "node" : name, { version: language.environmentVersion });
  const isBuilt = name === "go";
  await bench.package(name, { environment: bench.key(name), [isBuilt ? "source" : "deployment"]: archive });
  if (isBuilt) await bench.built(name);
  await bench.function(name, { in: name, entrypoint: functionName, secrets: [bench.key(name)] });
}

for (const [name, tools, code] of talkers) {
  describeWith(tools, `the adapter for ${name}`, () => {
    const behaves = async () => {
      await deployAdapted(name, code);
      const call = (headers: Record<string, string>) => bench.call(name, { headers: new Headers(headers) });
      const thrownWith = async (headers = {}) => (await call({ "x-throw": "1", ...headers })).thrown;
      expect([await thrownWith(), await thrownWith({ [INVOKER_HEADER]: "p," })]).toEqual([
        undefined,
        undefined,
      ]);
      expect(await thrownWith({ [INVOKER_HEADER]: "another,k" })).toEndWith(BOOM);

      await call({ "x-say": "plain", "x-request-id": "r1" });
      await call({ "x-say": "marked", "x-request-id": "r2", [INVOKER_HEADER]: "k" });
      await eventually(() => {
        expect(printed).toContain(`${name} said plain`);
        expect(printed.filter((line) => line.startsWith(name)).join()).toContain("\x1e[v7/ab12 out r2");
      });
    };
    test("tells only the invoker what was thrown, and marks only its calls", behaves, PATIENCE_MS);
  });
}
