import { afterAll, beforeAll, expect, test } from "bun:test";
import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";
import { describeWith } from "#test/tools.ts";
import { publishToGitea } from "../../scripts/release/gitea.ts";
import { readRelease } from "../../scripts/release/release.ts";
import { Gitea } from "./gitea-server.ts";
import { publish, smallRelease } from "./publishing.ts";

describeWith(["git", "gitea", "gpg"], "a Gitea release", () => {
  const gitea = new Gitea();
  beforeAll(() => gitea.start());
  afterAll(() => gitea.stop());

  async function repository(...versions: string[]) {
    const { full_name, html_url: url } = await gitea.api("user/repos", {
      name: crypto.randomUUID(),
      auto_init: true,
    });
    let commit = "";
    for (const version of versions) {
      commit = (await gitea.api(`repos/${full_name}/tags`, { tag_name: `v${version}` })).commit.sha;
    }
    return {
      url,
      commit,
      publish: (from: string, token = gitea.token) =>
        publish(["gitea", url, "--from", from], {
          SLESS_RELEASE_GITEA_TOKEN_FILE: join(scratchDirectory({ token: `${token}\n` }), "token"),
        }),
      /** As anybody sees them. */
      releases: async () => (await fetch(`${gitea.url}/api/v1/repos/${full_name}/releases`)).json(),
    };
  }

  async function expectFilesOf(directory: string, assets: { name: string; browser_download_url: string }[]) {
    const built = readdirSync(directory).filter((name) => name !== "release.json");
    expect(assets.map(({ name }) => name).sort()).toEqual(built.sort());
    for (const { name, browser_download_url: url } of assets) {
      expect(Buffer.from(await (await fetch(url)).bytes())).toEqual(readFileSync(join(directory, name)));
    }
  }

  test("holds every file, keeps earlier versions, and is never overwritten", async () => {
    const { commit, publish, releases } = await repository("1.0.0", "1.1.0-rc.1");
    const [first, second] = [
      await smallRelease("1.0.0", { commit }),
      await smallRelease("1.1.0-rc.1", { commit }),
    ];
    expect((await publish(first)).output).toBe("Published 1.0.0.\n");
    expect((await publish(second)).output).toBe("Published 1.1.0-rc.1.\n");
    expect((await publish(await smallRelease("1.0.0", { commit }))).output).toContain("already published");

    const byTag = Object.fromEntries((await releases()).map((release) => [release.tag_name, release]));
    expect(byTag).toMatchObject({
      "v1.0.0": { prerelease: false, body: "Notes on 1.0.0" },
      "v1.1.0-rc.1": { prerelease: true },
    });
    await expectFilesOf(first, byTag["v1.0.0"].assets);
  });

  test("stays unseen when it is cut off, and is finished by a second run", async () => {
    const { url, commit, publish, releases } = await repository("1.0.0");
    const broken = await readRelease(await smallRelease("1.0.0", { commit, platforms: ["darwin_arm64"] }));
    renameSync(join(broken.directory, "sless_1.0.0_SHA256SUMS"), join(broken.directory, "gone"));
    await expect(publishToGitea(broken, new URL(url), gitea.token)).rejects.toThrow();
    expect(await releases()).toEqual([]);

    const rebuilt = await smallRelease("1.0.0", { commit });
    expect((await publish(rebuilt)).output).toContain("Published");
    const [release, ...others] = await releases();
    expect(others).toEqual([]);
    await expectFilesOf(rebuilt, release.assets);
  });

  test("needs the tag at the commit that was built, and a token, which it never shows", async () => {
    const { url, commit, publish: send, releases } = await repository("1.0.0");
    expect((await send(await smallRelease("2.0.0", { commit }))).output).toContain("has no tag v2.0.0");
    const elsewhere = await smallRelease("1.0.0", { commit: "0".repeat(40) });
    expect((await send(elsewhere)).output).toContain(`v1.0.0 is ${commit} in Gitea`);

    const refusals = [
      await send(elsewhere, "s3cret".repeat(7)),
      await send(elsewhere, "s3cret\nof two lines"),
      await publish(["gitea", url.replace("//", "//owner:s3cret@"), "--from", elsewhere]),
    ];
    expect(refusals[0].output).toContain("Gitea answered 401");
    for (const refusal of refusals) {
      expect(refusal).toMatchObject({ status: 1, output: expect.not.stringContaining("s3cret") });
    }
    expect(await releases()).toEqual([]);
  });
});
