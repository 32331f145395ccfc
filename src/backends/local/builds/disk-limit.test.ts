import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type Bench, startBench } from "#backends/local/engine.suite.ts";
import { MB } from "#support/bodies.ts";

const COPY = 'cp -R "$SRC_PKG" "$DEPLOY_PKG"';
const PAST = "The build used more than 2 MB of disk (SLESS_BUILD_DISK_MB).";
const write = (path: string, megabytes: number) => `head -c ${megabytes * MB} /dev/urandom >${path}`;

describe.concurrent.each(["auto", "off"] as const)("with the sandbox %s", (sandbox) => {
  let bench: Bench;
  beforeAll(async () => {
    bench = await startBench({ sandbox, limits: { builds: 20, buildDiskBytes: 2 * MB } });
  });
  afterAll(() => bench.stop());

  async function statusOf(script: string) {
    const name = `build-${crypto.randomUUID()}`;
    const source = await bench.archive({ "build.sh": `#!/bin/sh\n${script}` });
    await bench.package(name, { buildcmd: "./build.sh", source });
    return (await bench.built(name)).status;
  }

  test.each([
    ["a large file", `${write("large", 3)}; sleep 600`],
    ["a build that ends at once", `${COPY}; ${write("large", 3)}`],
    ["a cache and an output together", `${write('"$HOME/cache"', 1)}; ${write('"$DEPLOY_PKG"', 1)}`],
    ["many empty files", "seq 2100 | xargs touch; sleep 600"],
    ["a deleted file that is still open", `(exec 5>gone; rm gone; ${write("&5", 3)}; sleep 600); true`],
  ])("%s is past the limit", async (_, script) => {
    expect(await statusOf(script)).toMatchObject({
      buildstatus: "failed",
      buildlog: expect.stringContaining(PAST),
    });
  });

  test("a folder that cannot be read hides nothing", async () => {
    const status = await statusOf(`mkdir hidden; chmod 300 hidden; ${write("hidden/large", 3)}; sleep 600`);
    expect(status?.buildlog).toContain("2 MB of disk (SLESS_BUILD_DISK_MB)");
  });

  test("holes, links and files that were removed again take nothing", async () => {
    const script = `${COPY}; ${write("a", 1)}; ln a b; ln -s /usr usr; dd if=/dev/null of=holes bs=1048576 seek=50`;
    expect((await statusOf(`${write("a", 1)}; rm a; ${script}`))?.buildstatus).toBe("succeeded");
  });

  test.serial("nothing of those builds stays on disk", () => {
    expect(readdirSync(join(bench.dataDirectory, "run")).filter((name) => name.startsWith("build-"))).toEqual(
      [],
    );
  });
});
