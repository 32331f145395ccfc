// The public registries' addresses, as the package managers have them built in.
import { scratchDirectory } from "./files.ts";

const PIP_DEFAULT = "from pip._internal.cli.cmdoptions import index_url; print(index_url().default)";

const ask = (command: string[], env = process.env) =>
  Bun.spawnSync(command, { env, cwd: scratchDirectory() }).stdout.toString().trim().replace(/\/$/, "");

export const publicPythonIndex = () => ask(["python3", "-c", PIP_DEFAULT]);

export function publicNpmRegistry() {
  const empty = scratchDirectory();
  return ask(["npm", "config", "get", "registry"], { PATH: process.env.PATH, HOME: empty, PREFIX: empty });
}

export const publicYarnRegistry = () =>
  ask([
    "npx",
    "--yes",
    "--call",
    'env -i PATH="$PATH" HOME="$PWD" PREFIX="$PWD" yarn config get registry',
    "--package",
    "yarn@1",
  ]);
