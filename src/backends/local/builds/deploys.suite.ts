// What the tests of builds share: the real deploy routine on the real engine, and private registries.
import { afterAll, beforeAll, setDefaultTimeout } from "bun:test";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { holdsCode, loadArchive } from "#backends/fission/archives.ts";
import { FissionBackend } from "#backends/fission/backend.ts";
import { proberOf } from "#backends/fission/deploy-target.ts";
import { packageNameOf } from "#backends/fission/function-object.ts";
import { Functions, Packages } from "#backends/fission/objects/kinds.ts";
import { noPrefixing } from "#backends/fission/tenant-prefixing.ts";
import { type Bench, startBench } from "#backends/local/engine.suite.ts";
import type { EngineOptions } from "#backends/local/engine.ts";
import { readZip } from "#bundle/index.ts";
import { FunctionService } from "#functions/service.ts";
import { functionSpec } from "#functions/spec.ts";
import { KeyedLock } from "#support/async.ts";
import { scratchDirectory, type Tree } from "#test/files.ts";
import { bundleOfTree } from "#test/server.ts";

export const json = JSON.stringify;

/** A file's tests start together, so each may wait for the builds of all the others before its own. */
const WHOLE_FILE_MS = 600_000;

export function deploys(runtime: string, options: Partial<EngineOptions> = {}) {
  setDefaultTimeout(WHOLE_FILE_MS);
  let bench: Bench;
  let deployer: FunctionService;
  beforeAll(async () => {
    bench = await startBench(options);
    const { store, engine } = bench;
    const prober = async () => proberOf(engine);
    const lock = new KeyedLock();
    const backend = new FissionBackend({
      store,
      lock,
      prober,
      archives: engine.archives,
      prefixing: noPrefixing,
      interpreterOf: (environment) => engine.interpreterOf(environment),
    });
    deployer = new FunctionService({ store, lock, backends: [backend] });
  });
  afterAll(() => bench.stop());

  const context = (name: string) => ({
    key: bench.key(name),
    signal: AbortSignal.timeout(WHOLE_FILE_MS),
    timeoutMs: 170_000,
    report() {},
  });

  async function deploy(name: string, tree: Tree, settings: object = {}) {
    let wasBuilt = false;
    const described = await deployer.deploy({
      ...context(name),
      mode: "either",
      code: bundleOfTree(tree),
      settings: functionSpec.parse({ runtime, ...settings }),
      report: (event) => {
        wasBuilt ||= "stage" in event && event.stage === "building";
      },
    });
    const fn = await bench.store.get(Functions, bench.key(name));
    const pkg = await bench.store.get(Packages, bench.key(packageNameOf(fn)));
    return { ...described, wasBuilt, pkg, text: await bench.text(name) };
  }

  /** The files of a Package's archives, and its own fields, that hold this text. */
  async function placesHolding(pkg, text: string) {
    const places = json(pkg).includes(text) ? ["the Package"] : [];
    for (const archive of [pkg.spec.source, pkg.spec.deployment].filter(holdsCode)) {
      const { files } = await readZip(await loadArchive(bench.engine.archives, bench.namespace, archive));
      places.push(
        ...files.filter(({ content }) => Buffer.from(content).includes(text)).map(({ path }) => path),
      );
    }
    return places;
  }

  return { deploy, context, placesHolding, bench: () => bench, deployer: () => deployer };
}

/** Serves these answers on loopback, to whoever sends this Authorization header. */
export function privateServer(
  authorization: string | null,
  answers: (url: string) => Record<string, () => Response>,
) {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      if (request.headers.get("authorization") !== authorization)
        return new Response(null, { status: 401, headers: { "www-authenticate": 'Basic realm="private"' } });
      const path = decodeURIComponent(new URL(request.url).pathname);
      return answers(server.url.href)[path]?.() ?? new Response(null, { status: 404 });
    },
  });
  return server;
}

/** A package of npm whose export is this text. */
export function npmPackage(name: string, exported: string, scripts?: object, more: Tree = {}) {
  const folder = scratchDirectory({
    "package/package.json": json({ name, version: "1.0.0", scripts }),
    ...Object.fromEntries(Object.entries(more).map(([path, text]) => [`package/${path}`, text])),
    "package/index.js": `module.exports = ${json(exported)};`,
  });
  Bun.spawnSync(["tar", "czf", "package.tgz", "package"], { cwd: folder });
  const bytes = readFileSync(join(folder, "package.tgz"));
  const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
  const answers = (url: string, prefix = "") => ({
    [`/${prefix}${name}`]: () =>
      Response.json({
        name,
        "dist-tags": { latest: "1.0.0" },
        time: { "1.0.0": "2020-01-01T00:00:00Z" },
        versions: {
          "1.0.0": {
            name,
            version: "1.0.0",
            scripts,
            dist: { tarball: `${url}${prefix}${name}/-/p.tgz`, integrity },
          },
        },
      }),
    [`/${prefix}${name}/-/p.tgz`]: () => new Response(bytes),
  });
  return { integrity, answers };
}
