import { expect, test } from "bun:test";
import { join } from "node:path";
import { readDirectory, writeFiles } from "#bundle/index.ts";
import { scratchDirectory, type Tree } from "#test/files.ts";
import {
  type AdapterSettings,
  PROBE_HEADER,
  type ProbeAnswer,
  probeAnswerSchema,
  SETTINGS_KEY,
} from "./adapter.ts";
import type { Language } from "./language.ts";

interface Reply {
  status: number;
  headers: Record<string, string>;
  body: string;
}

interface Outcome {
  probe: ProbeAnswer;
  reply: Reply;
  stderr: string;
}

interface Scenario {
  entrypoint?: string;
  env?: Record<string, string>;
  path?: string;
  headers?: Record<string, string>;
}

/** Deploys the files into a real interpreter, probes them, and calls them once. */
export type Drive = (tree: Tree, scenario?: Scenario) => Promise<Outcome>;

export const BARE_FAILURE = { status: 500, body: "Internal Server Error" };

/** The command is given the function's folder and the calls, and prints the replies as its last line. */
export function driving(language: Language, command: () => string[]): Drive {
  return async (tree, { entrypoint: given, env = {}, path = "/", headers = {} } = {}) => {
    const bundle = await readDirectory(scratchDirectory(tree));
    const entrypoint = language.entrypointOf(bundle, given);
    const settings: AdapterSettings = { format: 1, version: "v7", entrypoint, env, probeKey: "key" };
    const secrets = scratchDirectory({
      [`tenant/another/${SETTINGS_KEY}`]: "the user's own",
      [`tenant/hello-v7/${SETTINGS_KEY}`]: JSON.stringify(settings),
    });
    const folder = join(scratchDirectory(), "my (é) code");
    await writeFiles(language.adapt(bundle, entrypoint).files, folder);

    const calls = [
      { path: "/", headers: { [PROBE_HEADER]: "key" } },
      { path, headers },
    ];
    const child = Bun.spawn([...command(), folder, JSON.stringify(calls)], {
      cwd: scratchDirectory(),
      env: { ...process.env, SLESS_SECRETS_DIR: secrets },
      stderr: "pipe",
      timeout: 60_000,
    });
    const [stdout, stderr] = await Promise.all([child.stdout.text(), child.stderr.text()]);
    if ((await child.exited) !== 0) throw new Error(`The runtime died: ${stderr}`);
    const [probe, reply] = JSON.parse(stdout.trim().split("\n").at(-1) ?? "");
    return { probe: probeAnswerSchema.parse(JSON.parse(probe.body)), reply, stderr };
  };
}

/** What every adapter does. The function answers `<GREETING at load> <calls so far>`. */
export function adapterContract(drive: Drive, counter: Tree): void {
  const env = { GREETING: "héllo\nworld" };

  test("variables are set before the code loads, and the probe does not call it", async () => {
    const { probe, reply } = await drive(counter, { env });
    expect({ style: "fission", ...probe }).toEqual({ version: "v7", style: "fission" });
    expect(reply).toMatchObject({ status: 200, body: "héllo\nworld 1" });
  });

  test.each(["kez", "a longer key", "", "é"])(
    "the wrong probe key %j makes an ordinary call",
    async (key) => {
      const { reply } = await drive(counter, { env, headers: { [PROBE_HEADER]: key } });
      expect(reply.body).toBe("héllo\nworld 1");
    },
  );
}
