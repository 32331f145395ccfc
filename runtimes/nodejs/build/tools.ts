import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Build, BuildFailure } from "./build.ts";

/** Installs a package outside the code, and answers with the `node_modules` that holds it. */
export async function fetchTool(build: Build, spec: string): Promise<string> {
  const folder = mkdtempSync(join(build.scratch, "tool-"));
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
  return join(folder, "node_modules");
}
