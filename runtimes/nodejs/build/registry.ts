// Gives every package manager the machine's registry as a user's setting, so that a project's own comes first.
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { PackageManager } from "#languages/build-order.ts";
import { type Build, BuildFailure } from "./build.ts";
import { textIn } from "./files.ts";

const MACHINE_VARIABLE = /^(p?npm_config|yarn)_(registry|userconfig|cache)$|^xdg_/i;

/** npm's names for the settings that Yarn has names of its own for. */
const BERRY_SETTINGS = { cafile: "httpsCaFilePath", proxy: "httpProxy", https_proxy: "httpsProxy" };

/** Answers with the registry that stands in for the public one. */
export async function configureRegistry(build: Build, { name }: PackageManager): Promise<string> {
  const machine =
    variable(process.env, "npm_config_registry") ??
    (await askRegistry(build, "npm", build.scratch, process.env));
  const given = variable(build.variables, "npm_config_registry");
  const own = /^\s*registry\s*=\s*(\S+)/m.exec(textIn(".npmrc"))?.[1];
  const isOwnPublic = Boolean(own?.match(await publicRegistries(build, ["npm"])));

  // The machine's variables would beat the project's files, and the owner's variables of another case.
  const isReplaced = (key: string): boolean =>
    MACHINE_VARIABLE.test(key) ||
    (/^npm_config_/i.test(key) && variable(build.variables, key.toLowerCase()) !== undefined);
  for (const key of Object.keys(build.env).filter(isReplaced)) delete build.env[key];
  build.env.HOME = writeHome(build, name, given ?? machine);
  if (given) build.env.pnpm_config_registry = given;
  else if (isOwnPublic)
    Object.assign(build.env, { npm_config_registry: machine, pnpm_config_registry: machine });
  return given ?? (own && !isOwnPublic && !own.includes("$") ? own : machine);
}

function writeHome({ scratch }: Build, name: PackageManager["name"], registry: string): string {
  const home = join(scratch, "home");
  const { NPM_TOKEN, NPM_REGISTRY } = process.env;
  const npmrc = [
    textIn(variable(process.env, "npm_config_userconfig") ?? join(homedir(), ".npmrc")),
    `registry=${registry}`,
    // Fission's stock build takes these two from the builder's environment.
    NPM_TOKEN && NPM_REGISTRY ? `//${NPM_REGISTRY}/:_authToken=${NPM_TOKEN}` : "",
    // pnpm expands variables only in the user's own file.
    name === "pnpm" ? textIn(".npmrc") : "",
  ];
  mkdirSync(home);
  writeFileSync(join(home, ".npmrc"), npmrc.join("\n"));
  if (name === "berry") writeFileSync(join(home, ".yarnrc.yml"), JSON.stringify(berrySettings(registry)));
  return home;
}

function variable(env: NodeJS.ProcessEnv, name: string): string | undefined {
  return Object.entries(env).find(([key, value]) => value && key.toLowerCase() === name)?.[1];
}

async function askRegistry(
  build: Build,
  program: string,
  cwd: string,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const { failure, output } = await build.run([program, "config", "get", "registry"], {
    cwd,
    env,
    isQuiet: true,
  });
  const registry = /^https?:\S+$/m.exec(output)?.[0];
  if (!registry) throw failure ?? new BuildFailure(`${program} names no registry: ${output}`);
  return registry;
}

/** Matches the addresses that these managers use when nothing is set, over HTTP too. */
export async function publicRegistries(build: Build, programs: string[]): Promise<RegExp> {
  const empty = mkdtempSync(join(build.scratch, "defaults-"));
  const { PATH, LD_LIBRARY_PATH } = process.env;
  const env = { PATH: [...build.path, PATH].join(delimiter), LD_LIBRARY_PATH, HOME: empty, PREFIX: empty };
  const urls = await Promise.all(programs.map((program) => askRegistry(build, program, empty, env)));
  const hosts = urls.map((url) => new URL(url).host.replaceAll(".", "\\."));
  return new RegExp(`https?://(?:${hosts.join("|")})(?:/|$)`, "g");
}

function berrySettings(registry: string): Record<string, unknown> {
  const settings = Object.entries(BERRY_SETTINGS).map(([npmName, name]) => [
    name,
    variable(process.env, `npm_config_${npmName}`) ??
      variable(process.env, npmName === "proxy" ? "http_proxy" : npmName),
  ]);
  return {
    ...Object.fromEntries(settings),
    npmRegistryServer: registry.replace(/\/$/, ""),
    unsafeHttpWhitelist: [new URL(registry).hostname],
    enableStrictSsl: variable(process.env, "npm_config_strict_ssl") !== "false",
  };
}
