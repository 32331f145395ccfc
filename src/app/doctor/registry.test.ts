import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { VERSION } from "#app/assets.ts";
import { readSettings } from "#app/settings.ts";
import { Daemon } from "#test/daemon.ts";
import { scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { describeWith } from "#test/tools.ts";
import { findingsOf } from "./check.ts";
import { registryChecks } from "./registry.ts";

const METHODS = { "builder:a": /./, "reader:b": /GET|HEAD/ };

describeWith(["docker-registry", "crane"], "the registry's checks", () => {
  const cleanUp = new AsyncDisposableStack();
  let deleting: Awaited<ReturnType<typeof startRegistry>>;
  let keeping: typeof deleting;

  /** A real registry, behind a proxy that gives each account its rights, which the registry itself cannot. */
  async function startRegistry(deletes: boolean) {
    const [data, address] = [scratchDirectory(), `127.0.0.1:${freePorts(1)[0]}`];
    const storage = { filesystem: { rootdirectory: data }, delete: { enabled: deletes } };
    const config = JSON.stringify({ version: "0.1", storage, http: { addr: address, relativeurls: true } });
    const command = ["serve", join(scratchDirectory({ config }), "config")];
    const daemon = cleanUp.adopt(new Daemon("docker-registry", {}, { command }), (it) => it.stop());
    await daemon.until(async () => (await fetch(`http://${address}/v2/`)).ok);
    const proxy = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch({ url, method, headers }) {
        const account = atob(headers.get("authorization")?.slice("Basic ".length) ?? "");
        if (METHODS[account]?.test(method))
          return fetch(url.replace(proxy.url.host, address), { method, headers });
        return new Response(null, { status: 401, headers: { "www-authenticate": 'Basic realm="test"' } });
      },
    });
    cleanUp.adopt(proxy, () => proxy.stop(true));
    return { data, address, host: proxy.url.host };
  }

  async function report({ host }, { push = "builder:a", pull = "reader:b" } = {}) {
    const settings = readSettings({
      SLESS_REGISTRY: `${host}/sless`,
      SLESS_REGISTRY_INSECURE: "true",
      SLESS_REGISTRY_PUSH_LOGIN: push,
      SLESS_REGISTRY_PULL_LOGIN: pull,
    });
    const findings = await findingsOf({ settings }, registryChecks);
    return Object.fromEntries(findings.map(({ check, status, message }) => [check, `${status}: ${message}`]));
  }

  beforeAll(async () => {
    [deleting, keeping] = await Promise.all([startRegistry(true), startRegistry(false)]);
    const folder = scratchDirectory({ file: "x" });
    for (const language of ["nodejs", "python", "go", "php", "ruby"]) {
      const tag = `${deleting.address}/sless/base-${language}:${VERSION}`;
      await Bun.$`tar -c file | crane append --insecure --new_layer - --new_tag ${tag}`.cwd(folder).quiet();
    }
  }, 60_000);
  afterAll(() => cleanUp.disposeAsync());

  test("right logins pass, a missing base image is named, and no upload is left open", async () => {
    expect(await report(deleting)).toEqual({
      "registry-push": expect.stringMatching(/^ok/),
      "registry-pull": expect.stringMatching(/^ok/),
      "registry-delete": expect.stringMatching(/^ok/),
      "base-images": `warning: There is no base image for perl (${deleting.host}/sless/base-perl:${VERSION}).`,
    });
    expect([...new Bun.Glob("**/doctor/**/{data,startedat}").scanSync(deleting.data)]).toEqual([]);
  });

  test("logins that are exchanged or wrong are found", async () => {
    expect(await report(deleting, { push: "reader:b", pull: "builder:a" })).toMatchObject({
      "registry-push": expect.stringMatching(/^failure: The registry answers 401 to a push/),
      "registry-pull": expect.stringMatching(/^warning: .*may push too/),
    });
    expect((await report(deleting, { pull: "reader:wrong" }))["registry-pull"]).toMatch(/^failure: .*401/);
  });

  test("a registry that deletes nothing, and has no base image at all, is found", async () => {
    expect(await report(keeping)).toMatchObject({
      "registry-delete": expect.stringMatching(/^warning: The registry answers 405/),
      "base-images": expect.stringMatching(/^failure: .*nodejs.*perl/),
    });
  });
});
