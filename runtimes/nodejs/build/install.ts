import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import { type Build, BuildFailure } from "./build.ts";
import { entriesUnder, move, remove, textIn } from "./files.ts";
import { COMMANDS, type Manager } from "./managers.ts";
import { publicRegistries } from "./registry.ts";

/** A package manager may write a registry's password into these. */
export const LOCK_FILES = ["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml"];

const RECORDS = [
  ".package-lock.json",
  ".yarn-integrity",
  ".yarn-state.yml",
  ".modules.yaml",
  ".pnpm/lock.yaml",
  ".cache",
];
const SET_ASIDE = join(BUILD_FOLDER, "uploaded");

/** Answers with the manager that did it. Only npm can build on a `node_modules` that was uploaded. */
export async function install(build: Build, manager: Manager): Promise<Manager> {
  emptyUnsetVariables(build);
  const uploaded = modulesFolders();
  if (uploaded.length === 0) return installWith(build, manager);
  if (manager.name === "npm") return installOver(build, manager, uploaded);

  for (const folder of uploaded) move(folder, join(SET_ASIDE, folder));
  try {
    return await installWith(build, manager);
  } catch (error) {
    if (!(error instanceof BuildFailure)) throw error;
    build.hasFallenBack = true;
    // The upload may hold packages that no registry gives this build.
    build.warn(`${error.message} So npm completed the uploaded node_modules, with no lock file.`);
    for (const folder of uploaded) move(join(SET_ASIDE, folder), folder);
    return await installOver(build, { name: "npm", ...COMMANDS.npm, registry: manager.registry }, uploaded);
  } finally {
    remove(SET_ASIDE);
  }
}

/** An upload has copies in place of the links to its programs, so those are made again. */
async function installOver(build: Build, npm: Manager, uploaded: string[]): Promise<Manager> {
  remove(
    ...uploaded.flatMap((folder) =>
      [".bin", ".pnpm", ".package-lock.json"].map((name) => join(folder, name)),
    ),
  );
  await build.must(["npm", "rebuild", "--ignore-scripts"]);
  return installWith(build, npm);
}

async function installWith(build: Build, manager: Manager): Promise<Manager> {
  const { name, program, lockFile } = manager;
  // Yarn 1 downloads from the addresses in its lock file, whatever the registry.
  if (name === "yarn" && lockFile) {
    const mirror = manager.registry.replace(/\/?$/, "/");
    const defaults = await publicRegistries(build, ["npm", program]);
    writeFileSync(
      lockFile,
      textIn(lockFile).replace(defaults, () => mirror),
    );
  }
  // Without one, Yarn would take a project in a folder above for this one's.
  if (name === "berry" && !lockFile) writeFileSync("yarn.lock", "");

  const isHonoured = lockFile !== undefined && (await followLock(build, manager, lockFile));
  const omitsDev = /^\s*(omit(\[\])?\s*=\s*dev|production\s*=\s*true)/m.test(textIn(".npmrc"));
  const loose = manager.loose.filter((word) => !(omitsDev && word === "--include=dev"));
  if (name === "npm") await installWithNpm(build, loose, lockFile);
  else if (!isHonoured) await build.must([program, ...loose]);
  return manager;
}

/** A dev dependency may be private, and code that does not need it still deploys. */
async function installWithNpm(build: Build, words: string[], lockFile: string | undefined): Promise<void> {
  const { failure } = await build.run(["npm", ...words]);
  if (!failure) return;
  // Without a lock file npm looks up the dev dependencies even where it omits them.
  if (!lockFile || !words.includes("--include=dev") || !/"dev":\s*true/.test(textIn(lockFile))) throw failure;
  await build.must(["npm", ...words.map((word) => (word === "--include=dev" ? "--omit=dev" : word))]);
  build.hasFallenBack = true;
  build.warn("Dev dependencies were left out, since npm failed with them. The build's log says why.");
}

async function followLock(
  build: Build,
  { name, program, frozen, stale }: Manager,
  lockFile: string,
): Promise<boolean> {
  const { failure, output } = await build.run([program, ...frozen], { isQuiet: name === "npm" });
  if (!failure) return true;
  if (!stale.test(output)) throw failure;
  // Yarn does not replace a lock file that it cannot read.
  if (/SyntaxError|YAMLException/.test(output) && program === "yarn") writeFileSync(lockFile, "");
  build.hasStaleLock = true;
  build.warn(
    `${lockFile} does not match package.json, so ${program} chose some versions afresh. Run "${program} install", and deploy again.`,
  );
  return false;
}

/** npm would send the variable's name in place of its value, and Yarn would not start. */
export function emptyUnsetVariables(build: Build): void {
  const settings = textIn(".npmrc").replace(/^\s*[#;].*/gm, "");
  const names = new Set([...settings.matchAll(/\$\{(\w+)\}/g)].map(([, name = ""]) => name));
  for (const name of [...names].filter((each) => !(each in build.variables || each in build.env))) {
    build.warn(`.npmrc uses the variable ${name}, which is not among build_env_vars.`);
    build.env[name] = "";
  }
}

/** Those of the project and of its members. */
export function modulesFolders(): string[] {
  const folders = [...entriesUnder(".", (name) => name === "node_modules" || name === BUILD_FOLDER)].filter(
    ({ entry }) => entry.isDirectory(),
  );
  return [".", ...folders.map(({ path }) => path)]
    .map((path) => join(path, "node_modules"))
    .filter(existsSync);
}

/** What a package manager keeps for its next run, which names registries and may hold their passwords. */
export function recordFiles(): string[] {
  return modulesFolders().flatMap((folder) => RECORDS.map((name) => join(folder, name)));
}

export function removeRecords(): void {
  remove(...recordFiles());
  remove(".yarn/install-state.gz", ".yarn/unplugged", ".pnp.cjs", ".pnp.loader.mjs");
}
