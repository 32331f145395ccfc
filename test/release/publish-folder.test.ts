import { expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hostPlatform } from "#app/assets.ts";
import { entriesOf } from "#bundle/zip.ts";
import { scratchDirectory } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";
import { publishToRegistry } from "../../scripts/release/registry.ts";
import { readRelease } from "../../scripts/release/release.ts";
import { folderSite, type Site } from "../../scripts/release/sites.ts";
import { publish, smallRelease, succeed } from "./publishing.ts";

const FISSION = "v1/providers/sless/fission";
const DISCOVERY = ".well-known/terraform.json";

function contentsOf(folder: string) {
  const paths = [...new Bun.Glob("**").scanSync({ cwd: folder, dot: true })];
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), "latin1")]));
}

function cutOff(folder: string, isCut: (path: string) => boolean): Site {
  const site = folderSite(folder);
  return {
    read: site.read,
    write: (path, ...rest) =>
      isCut(path) ? Promise.reject(new Error("cut off")) : site.write(path, ...rest),
  };
}

describeWith(["gpg"], "a registry in a folder", () => {
  test("keeps earlier versions and the host's other services, and never overwrites a version", async () => {
    const folder = scratchDirectory({ [DISCOVERY]: '{"modules.v1": "/modules/"}' });
    const first = await smallRelease("1.0.0");
    const second = await smallRelease("1.1.0-rc.1", { platforms: ["darwin_arm64", "windows_amd64"] });
    for (const from of [first, second])
      expect((await publish(["folder", folder, "--from", from])).status).toBe(0);

    const published = contentsOf(folder);
    expect(JSON.parse(published[DISCOVERY])).toEqual({
      "modules.v1": "/modules/",
      "providers.v1": "/v1/providers/",
    });
    expect(JSON.parse(published[`${FISSION}/versions`]).versions).toMatchObject([
      { version: "1.0.0" },
      {
        version: "1.1.0-rc.1",
        protocols: ["6.0"],
        platforms: [
          { os: "darwin", arch: "arm64" },
          { os: "windows", arch: "amd64" },
        ],
      },
    ]);
    const zip = published[`${FISSION}/1.1.0-rc.1/terraform-provider-fission_1.1.0-rc.1_windows_amd64.zip`];
    const entries = await Array.fromAsync(entriesOf(Buffer.from(zip, "latin1")), ({ filename }) => filename);
    expect(entries).toEqual(["LICENSE", "terraform-provider-fission_v1.1.0-rc.1.exe"]);

    const downloads = join(folder, "downloads/sless/1.0.0");
    const keyring = { GNUPGHOME: scratchDirectory() };
    for (const args of [
      ["--import", "sless_1.0.0_public-key.asc"],
      ["--verify", "sless_1.0.0_SHA256SUMS.sig", "sless_1.0.0_SHA256SUMS"],
    ]) {
      await succeed(["gpg", "--no-autostart", ...args], downloads, keyring);
    }
    expect(await succeed(["sha256sum", "--check", "sless_1.0.0_SHA256SUMS"], downloads)).toEndWith(
      ".zip: OK",
    );

    const again = await publish(["folder", folder, "--from", await smallRelease("1.0.0")]);
    expect(again).toMatchObject({ status: 1, output: expect.stringContaining("1.0.0 is already published") });
    expect(contentsOf(folder)).toEqual(published);
  });

  test("cut off at any write, lists no incomplete version, and is finished by a second run", async () => {
    const release = await readRelease(await smallRelease("1.0.0"));
    const whole = scratchDirectory();
    await publishToRegistry(release, folderSite(whole), "sless");
    const paths = Object.keys(contentsOf(whole));

    for (const last of paths) {
      const folder = scratchDirectory();
      const site = cutOff(folder, (path) => path === last);
      await expect(publishToRegistry(release, site, "sless")).rejects.toThrow("cut off");
      const missing = paths.filter((path) => !existsSync(join(folder, path)));
      const [indexes, files] = [true, false].map((is) =>
        missing.filter((path) => path.endsWith("/versions") === is),
      );
      if (files.length > 0) expect(indexes).toHaveLength(2);

      await publishToRegistry(release, folderSite(folder), "sless");
      expect(contentsOf(folder)).toEqual(contentsOf(whole));
    }
  });

  test("lets no other build finish a version that one provider already lists", async () => {
    const folder = scratchDirectory();
    const site = cutOff(folder, (path) => path.endsWith("/sless/sless/versions"));
    const release = await readRelease(await smallRelease("1.0.0"));
    await expect(publishToRegistry(release, site, "sless")).rejects.toThrow("cut off");

    const before = contentsOf(folder);
    const { output } = await publish(["folder", folder, "--from", await smallRelease("1.0.0")]);
    expect(output).toContain("Another build of 1.0.0 is partly published");
    expect(contentsOf(folder)).toEqual(before);
  });

  test("refuses bad input before it writes anything", async () => {
    const from = await smallRelease("1.0.0");
    const refusal = async (tree: Record<string, string>, ...options: string[]) => {
      const folder = scratchDirectory(tree);
      const { status, output } = await publish(["folder", folder, "--from", from, ...options]);
      expect([status, contentsOf(folder)]).toEqual([1, tree]);
      return output;
    };
    expect(await refusal({ [`${FISSION}/versions`]: "{" })).toContain("versions in the registry is damaged");
    expect(await refusal({ [DISCOVERY]: '{"providers.v1": "/p/"}' })).toContain("another provider registry");
    expect(await refusal({}, "--namespace", "../up")).toContain("A namespace is");
    expect(await refusal({}, "--from", scratchDirectory())).toContain("holds no release");
    writeFileSync(join(from, `sless_1.0.0_${hostPlatform}.zip`), "changed");
    expect(await refusal({})).toContain("has changed since it was built");
  });
});
