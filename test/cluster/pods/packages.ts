// The cluster has no way out, so the real packages that its images and builds need are fetched before it starts.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheDirectory, repositoryRoot } from "#test/files.ts";
import { NODE_ADDRESS } from "../harness/layout.ts";
import { run } from "../harness/programs.ts";

export const PYTHON = "/usr/bin/python3";

/** Answers with the variable by which the tests find them. */
export async function withPackages() {
  const folder = join(cacheDirectory, "cluster-packages");
  if (!existsSync(join(folder, "complete"))) {
    mkdirSync(folder, { recursive: true });
    const pip = [PYTHON, "-m", "pip", "--quiet", "--disable-pip-version-check"];
    const requirements = join(repositoryRoot, "runtimes/python/image/requirements.txt");
    await run([
      ...pip,
      "install",
      "--upgrade",
      "--target",
      join(folder, "site"),
      "--requirement",
      requirements,
    ]);
    await run([...pip, "download", "--no-deps", "--dest", folder, "inflection==0.5.1"]);
    await run(["npm", "pack", "--pack-destination", folder, "is-number@7.0.0"]);
    writeFileSync(join(folder, "complete"), "");
  }
  return { SLESS_TEST_PACKAGES: folder };
}

/** An npm registry and a Python index with one package each. */
export function startIndex() {
  const folder = process.env.SLESS_TEST_PACKAGES;
  const wheel = readdirSync(folder).find((name) => name.endsWith(".whl"));
  const server = Bun.serve({
    hostname: NODE_ADDRESS,
    port: 0,
    routes: {
      "/npm/is-number": () => {
        const version = {
          name: "is-number",
          version: "7.0.0",
          dist: { tarball: `${server.url}files/is-number-7.0.0.tgz` },
        };
        return Response.json({
          name: "is-number",
          "dist-tags": { latest: "7.0.0" },
          versions: { "7.0.0": version },
        });
      },
      "/simple/inflection/": new Response(`<a href="/files/${wheel}">${wheel}</a>`, {
        headers: { "content-type": "text/html" },
      }),
      "/files/:name": ({ params }) => new Response(Bun.file(join(folder, params.name))),
    },
    fetch: () => new Response(null, { status: 404 }),
  });
  return {
    settings: { SLESS_NPM_REGISTRY: `${server.url}npm/`, SLESS_PIP_INDEX_URL: `${server.url}simple/` },
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}
