import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Build, BuildFailure } from "./build.ts";
import { remove } from "./files.ts";

/** Installs a package outside the code, and answers with the `node_modules` that holds it. */
export async function fetchTool(build: Build, spec: string): Promise<string> {
  const folder = mkdtempSync(join(build.scratch, "tool-"));
  const key = `tool-${createHash("sha256").update(spec).digest("hex").slice(0, 32)}`;
  if (!(await build.cache?.restore(key, folder))) {
    await installTool(build, spec, folder);
    await build.cache?.save(key, folder, ["node_modules"]);
  }
  return join(folder, "node_modules");
}

async function installTool(build: Build, spec: string, folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), "{}");
  const cache = join(build.scratch, "tool-cache");
  mkdirSync(cache, { recursive: true });
  const flags = ["--no-audit", "--no-fund", "--no-update-notifier", "--include=optional", `--cache=${cache}`];
  const fetchWith = (env: NodeJS.ProcessEnv) =>
    build.run(["npm", "install", ...flags, spec], { cwd: folder, env, isQuiet: true });

  // The owner's registry may hold only the owner's packages, so the machine's is asked first.
  let ended = await fetchWith(process.env);
  if (ended.failure && Object.keys(build.variables).length > 0)
    ended = await fetchWith({ ...process.env, ...build.variables });
  if (ended.failure)
    throw new BuildFailure(`${ended.output}The build needs ${spec}, which npm could not fetch.`);
  remove(join(folder, "node_modules", ".package-lock.json"));
}
