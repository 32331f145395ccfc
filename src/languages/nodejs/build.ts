import { posix } from "node:path";
import { type Bundle, type BundleFile, defaultArchiveLimits } from "#bundle/index.ts";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import type { NodeOrder } from "#languages/build-order.ts";
import {
  type BuildPlan,
  type BuildRequest,
  type BuildScript,
  miscasedWarnings,
} from "#languages/build-plan.ts";
import { hasFile, textOf } from "#languages/sources.ts";
import { buildScriptSource } from "#runtimes/nodejs/build/source.ts" with { type: "macro" };
import { filesNamed, isJavaScript, isScript, isTypeScript } from "#runtimes/nodejs/extensions.ts";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { isOutputOf, typeScriptBeside } from "./build-output.ts";
import { enginesOf } from "./engines.ts";
import { installInputsOf } from "./install-inputs.ts";
import { packageJsonOf } from "./package-json.ts";
import { LOCK_FILES, managerOf, PNPM_WORKSPACE } from "./package-manager.ts";
import { buildScriptName, type Member, membersOf, scriptOf } from "./start-script.ts";

const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepare"];
const INSTALLED_FIELDS = ["dependencies", "optionalDependencies", "peerDependencies", "workspaces"];
const RELATIVE_IMPORT = /\b(?:from|import|require)[\s(]*["'](\.\.?\/[^"'\n]+)["']/g;
const DEEPEST_EXPORT = 8;
const PROJECT_FILES = ["package.json", "tsconfig.json", ".npmrc", PNPM_WORKSPACE, ...Object.keys(LOCK_FILES)];

export const buildScript: BuildScript = {
  files: { "build.cjs": buildScriptSource() },
  command: `node ${BUILD_FOLDER}/build.cjs`,
  plan,
};

export function needsBuild(bundle: Bundle): boolean {
  const manifest = packageJsonOf(bundle);
  // The build runs so that npm reports the invalid file.
  if (manifest instanceof Problem) return true;
  return (
    INSTALLED_FIELDS.some((field) => keysOf(manifest[field]).length > 0) ||
    keysOf(manifest.scripts).some((script) => INSTALL_SCRIPTS.includes(script))
  );
}

function keysOf(value: unknown): string[] {
  return typeof value === "object" && value !== null ? Object.keys(value) : [];
}

function plan(bundle: Bundle, { entrypoint, command }: BuildRequest): BuildPlan {
  const manifest = packageJsonOf(bundle);
  if (manifest instanceof Problem) throw manifest;
  const entry = entryFile(bundle, entrypoint);
  const { script, warnings: scriptWarnings } =
    command === undefined ? chooseScript(bundle, entrypoint, entry) : { warnings: [] };
  const compiles = entry && (isTypeScript(entry) || mayImportTypeScript(bundle)) ? entry : undefined;
  const runsTools = Boolean(command || script || compiles);
  const installs = hasDependencies(bundle) || (runsTools && keysOf(manifest.devDependencies).length > 0);
  const { manager, warnings: managerWarnings } = managerOf(bundle, manifest);

  const warnings = [
    ...miscasedWarnings(bundle, PROJECT_FILES),
    ...(installs ? managerWarnings : []),
    ...scriptWarnings,
    ...(compiles ? decoratorWarnings(bundle) : []),
  ];
  const order: NodeOrder = {
    manager,
    installs,
    command,
    scriptFolder: script?.folder,
    scriptName: buildScriptName(script),
    compiles,
    limits: defaultArchiveLimits,
  };
  return {
    order: installs || runsTools ? order : undefined,
    report: { format: 1, warnings, engines: enginesOf(bundle, manifest) },
    inputs: installInputsOf(bundle, order),
  };
}

function hasDependencies(bundle: Bundle): boolean {
  return needsBuild(bundle) || (hasFile(bundle, PNPM_WORKSPACE) && hasFile(bundle, "package.json"));
}

function entryFile(bundle: Bundle, entrypoint: string): string | undefined {
  // A server has none, so its build script runs, as it does on other platforms.
  if (!entrypoint) return undefined;
  const readings = isScript(entrypoint) ? [entrypoint] : [entrypoint.replace(/\.[^./]+$/, ""), entrypoint];
  return readings.flatMap(filesNamed).find((path) => hasFile(bundle, path));
}

/** The root package's script takes precedence over that of the workspace member with the entry file. */
function chooseScript(
  bundle: Bundle,
  entrypoint: string,
  entry: string | undefined,
): { script?: Member; warnings: string[] } {
  const holders = membersOf(bundle)
    .filter(({ folder }) => folder === "." || entrypoint.startsWith(`${folder}/`))
    .sort((a, b) => a.folder.length - b.folder.length);
  const isOutput = entry === undefined || holders.some((member) => isOutputOf(bundle, member, entry));
  const script = isOutput ? holders.find(buildScriptName) : undefined;
  return { script, warnings: script || entry === undefined ? [] : skippedBuildWarnings(bundle, entry) };
}

function skippedBuildWarnings(bundle: Bundle, entry: string): string[] {
  const manifests = membersOf(bundle)
    .filter((member) => scriptOf(member, "build") && !buildsOnInstall(member))
    .map(({ folder }) => posix.join(folder, "package.json"));
  if (manifests.length > 0) {
    return [say("build_script_not_run", { manifests: manifests.join(", "), entry })];
  }
  const source = typeScriptBeside(bundle, entry);
  return source ? [say("served_uncompiled", { entry, source })] : [];
}

function buildsOnInstall(member: Member): boolean {
  return INSTALL_SCRIPTS.some((name) => /\b(run|yarn|pnpm) build(\s|$)/.test(scriptOf(member, name) ?? ""));
}

/** JavaScript may name a TypeScript file, or a member of its workspace whose `main` is one. */
function mayImportTypeScript(bundle: Bundle): boolean {
  const own = bundle.files.filter(({ path }) => !path.includes("node_modules/"));
  const sources = new Set(own.map(({ path }) => path).filter(isTypeScript));
  if (sources.size === 0) return false;
  const importsOne = ({ path, content }: BundleFile): boolean =>
    isJavaScript(path) &&
    [...new TextDecoder().decode(content).matchAll(RELATIVE_IMPORT)].some(([, name = ""]) =>
      sources.has(posix.join(path, "..", name)),
    );
  return (hasDependencies(bundle) && hasTypeScriptMember(bundle)) || own.some(importsOne);
}

function hasTypeScriptMember(bundle: Bundle): boolean {
  return membersOf(bundle).some(
    ({ folder, manifest }) =>
      folder !== "." && runTimeTargets([manifest.main, manifest.exports]).some(isTypeScript),
  );
}

function runTimeTargets(value: unknown, depth = 0): string[] {
  if (typeof value === "string") return [value];
  return Object.entries(depth < DEEPEST_EXPORT ? (value ?? {}) : {}).flatMap(([key, inner]) =>
    key === "types" ? [] : runTimeTargets(inner, depth + 1),
  );
}

function decoratorWarnings(bundle: Bundle): string[] {
  if (!/^(?:(?!\/\/|\/\*).)*"emitDecoratorMetadata"\s*:\s*true/m.test(textOf(bundle, "tsconfig.json") ?? ""))
    return [];
  return [say("decorator_metadata_ignored")];
}
