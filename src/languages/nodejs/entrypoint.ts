import { posix } from "node:path";
import type { Bundle } from "#bundle/index.ts";
import {
  candidateFiles,
  checkedEntrypoint,
  hasFile,
  onlyOne,
  textOf,
  undetected,
  unmatched,
} from "#languages/sources.ts";
import { mayExportHandler } from "#runtimes/nodejs/adapter/export-text.ts";
import { filesNamed, isJavaScript, isScript, NODE_EXTENSIONS } from "#runtimes/nodejs/extensions.ts";
import { say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { packageJsonOf } from "./package-json.ts";
import { buildScriptName, membersOf, startedFile } from "./start-script.ts";

type Manifest = Record<string, unknown>;

const HANDLER_FILES = ["index", "main", "handler"];
const USUAL_FILES = ["index", "main", "handler", "server", "app"].flatMap((name) => [name, `src/${name}`]);
const TOOL_SETTINGS = /\.config\.\w+$/;
const OUTPUT_FOLDER = /(^|\/)(?:dist|build|out|lib)\//;
const EXAMPLE = "index.handler";

export function entrypointOf(bundle: Bundle, given?: string): string {
  const manifest = packageJsonOf(bundle);
  if (manifest instanceof Problem) throw manifest;
  const plain = plainHandlerFile(bundle, manifest);

  if (!given) {
    const isHandler = plain && !TOOL_SETTINGS.test(plain) && mayExportHandler(textOf(bundle, plain) ?? "");
    const detected = isHandler ? plain : (projectFile(bundle, manifest) ?? plain);
    if (detected) return detected;
    throw undetected(candidateFiles(bundle, isOwnScript), say("javascript_or_typescript"), EXAMPLE);
  }
  const entrypoint = checkedEntrypoint(given, EXAMPLE);
  if (scriptNamed(bundle, entrypoint, isJavaScript)) return entrypoint;
  // To Fission a bare word is a file, but people who write "Handler" mean an export.
  const holders = scriptNamed(bundle, entrypoint) ? [plain] : [plain, projectFile(bundle, manifest)];
  const holder = holders.find((path) => path && mentions(bundle, path, entrypoint));
  return holder ? `${holder}.${entrypoint}` : entrypoint;
}

/** For a file that a build has yet to write, this is the file that it is made from. */
export function sourceFile(given: string | undefined, bundle?: Bundle): string {
  if (!bundle) return snippetFile(given ? checkedEntrypoint(given, EXAMPLE) : "");
  const entrypoint = entrypointOf(bundle, given);
  const readings = isOwnScript(entrypoint) ? [entrypoint] : [withoutExport(entrypoint), entrypoint];
  const path =
    readings.map((name) => scriptNamed(bundle, name)).find(Boolean) ??
    readings.map((name) => sourceOfOutput(bundle, name)).find(Boolean) ??
    (given ? undefined : (usualFile(bundle) ?? "package.json"));
  if (path) return path;
  throw unmatched(entrypoint);
}

/** Plain JavaScript handlers are looked for first, so that TypeScript or a start script beside one has no effect. */
function plainHandlerFile(bundle: Bundle, { main }: Manifest): string | undefined {
  const candidates = candidateFiles(bundle, (path) => isOwnScript(path) && isJavaScript(path));
  return (
    (typeof main === "string" ? scriptNamed(bundle, main, isJavaScript) : undefined) ??
    onlyOne(candidates) ??
    HANDLER_FILES.flatMap(filesNamed).find((path) => !path.includes("/") && candidates.includes(path))
  );
}

/** Returns the file that package.json names, or else one with a conventional entry file name. */
function projectFile(bundle: Bundle, manifest: Manifest): string | undefined {
  const top = { folder: ".", manifest };
  // NestJS's `start` runs its own command, and its `start:prod` names the file.
  const started = startedFile(bundle, top) ?? startedFile(bundle, top, "start:prod");
  const declared = [started, manifest.main, exportedFile(manifest.exports)]
    .filter((name) => typeof name === "string")
    .map((name) => posix.normalize(name))
    .filter((name) => !/^(\.\.?(\/|$)|\/)/.test(name));
  return (
    declared.map((name) => declaredFile(bundle, name)).find(Boolean) ??
    usualFile(bundle) ??
    declared.find((name) => OUTPUT_FOLDER.test(name))
  );
}

function declaredFile(bundle: Bundle, name: string): string | undefined {
  const present = scriptNamed(bundle, name);
  if (present) return present;
  const isBuilt = membersOf(bundle).some(
    (member) => (member.folder === "." || name.startsWith(`${member.folder}/`)) && buildScriptName(member),
  );
  // A missing file at the top is most often the `index.js` that `npm init` writes into every package.json.
  if (isBuilt && name.includes("/")) return isScript(name) ? name : `${name}.js`;
  return sourceOfOutput(bundle, name);
}

function exportedFile(exports: unknown): unknown {
  if (typeof exports !== "object" || exports === null) return exports;
  const chosen = [".", "node", "import", "require", "default"].find((key) => key in exports);
  return chosen && exportedFile(Object(exports)[chosen]);
}

function usualFile(bundle: Bundle): string | undefined {
  const candidates = candidateFiles(bundle, (path) => isOwnScript(path) && !TOOL_SETTINGS.test(path));
  const usual = USUAL_FILES.flatMap((name) => NODE_EXTENSIONS.map((extension) => name + extension));
  const present = usual.filter((path) => hasFile(bundle, path));
  return present.find((path) => candidates.includes(path)) ?? present[0] ?? onlyOne(candidates);
}

function sourceOfOutput(bundle: Bundle, output: string): string | undefined {
  const stem = isScript(output) ? withoutExport(output) : output;
  return [stem, stem.replace(OUTPUT_FOLDER, "$1src/"), stem.replace(OUTPUT_FOLDER, "$1")]
    .map((name) => scriptNamed(bundle, name, isScript))
    .find(Boolean);
}

/** A bare word is taken for an export, which `entrypointOf` then finds in the only file. */
function snippetFile(entrypoint: string): string {
  if (isOwnScript(entrypoint)) return entrypoint;
  if (!/[./]/.test(entrypoint)) return "index.js";
  const name = withoutExport(entrypoint);
  return isOwnScript(name) ? name : `${name}.js`;
}

function withoutExport(entrypoint: string): string {
  return entrypoint.replace(/\.[^./]+$/, "");
}

function isOwnScript(path: string): boolean {
  return isScript(path) && !isInstalled(path);
}

function isInstalled(path: string): boolean {
  return path.split("/").includes("node_modules");
}

function scriptNamed(bundle: Bundle, name: string, accepts = (_path: string) => true): string | undefined {
  return filesNamed(name)
    .map((path) => posix.normalize(path))
    .find((path) => accepts(path) && !isInstalled(path) && hasFile(bundle, path));
}

function mentions(bundle: Bundle, path: string, word: string): boolean {
  return (textOf(bundle, path) ?? "").split(/[^\w$]+/).includes(word);
}
