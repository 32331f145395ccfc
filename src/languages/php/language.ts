import { type Bundle, bundleOf } from "#bundle/index.ts";
import { adapterFile } from "#languages/adapter-file.ts";
import type { AdaptedCode, Language } from "#languages/language.ts";
import {
  candidateFiles,
  checkedEntrypoint,
  hasFile,
  malformed,
  onlyOne,
  textFile,
  textOf,
  undetected,
  unmatched,
} from "#languages/sources.ts";
import adapter from "#runtimes/php/adapter/Adapter.php" with { type: "text" };
import code from "#runtimes/php/adapter/Code.php" with { type: "text" };
import entry from "#runtimes/php/adapter/entry.php" with { type: "text" };
import marks from "#runtimes/php/adapter/Marks.php" with { type: "text" };
import reply from "#runtimes/php/adapter/Reply.php" with { type: "text" };
import requestBody from "#runtimes/php/adapter/RequestBody.php" with { type: "text" };
import script from "#runtimes/php/adapter/Script.php" with { type: "text" };
import workingDirectory from "#runtimes/php/adapter/WorkingDirectory.php" with { type: "text" };
import { parseJson } from "#support/json.ts";
import { say } from "#support/messages/index.ts";

const USUAL_FILES = ["main.php", "handler.php", "index.php"];
const USUAL_FUNCTION = "handler";
const EXAMPLE = "main.php::handler";
const FUNCTION_NAME = /^(\\?[\p{L}_][\p{L}\p{N}_]*)(\\[\p{L}_][\p{L}\p{N}_]*)*$/u;

const entryFile = adapterFile("php", entry);
const CLASS_FOLDER = "sless_adapter/";
const classFiles = Object.entries({
  Adapter: adapter,
  Code: code,
  Marks: marks,
  Reply: reply,
  RequestBody: requestBody,
  Script: script,
  WorkingDirectory: workingDirectory,
}).map(([name, source]) => textFile(`${CLASS_FOLDER}${name}.php`, source));

export const php: Language = {
  name: "php",
  isSerial: true,
  aliases: [],
  markers: { manifests: ["composer.json"], extensions: [".php"] },
  image: "ghcr.io/fission/php-env:1.32.0",
  builderImage: "ghcr.io/fission/php-builder:1.32.0",
  buildCommand: "build",
  environmentVersion: 3,
  needsBuild,
  entrypointOf,
  sourceFile,
  adapt,
  withoutAdapter,
};

function needsBuild(bundle: Bundle): boolean {
  const manifest = parseJson(textOf(bundle, "composer.json") ?? "{}");
  // The build runs so that Composer reports the invalid file.
  if (manifest === undefined) return true;
  const { require, autoload } = Object(manifest);
  // A name without a vendor, such as ext-json, is part of PHP.
  const hasPackages = Object.keys(Object(require)).some((name) => name.includes("/"));
  return hasPackages || Object.keys(Object(autoload)).length > 0;
}

function adapt(bundle: Bundle, entrypoint: string): AdaptedCode {
  const { files } = entryFile.adapt(bundle, entrypoint);
  return { files: [...files, ...classFiles], functionName: "sless_adapter.php::sless_handler" };
}

function withoutAdapter(bundle: Bundle): Bundle {
  return entryFile.withoutAdapter(
    bundleOf(bundle.files.filter(({ path }) => !path.startsWith(CLASS_FOLDER))),
  );
}

/** Gives `file.php::function`, or `file.php` for a script. */
function entrypointOf(bundle: Bundle, given?: string): string {
  const parts = partsOf(given);
  const file = parts.file ?? detectedFile(bundle);
  const name = parts.name ?? detectedFunction(textOf(bundle, file) ?? "");
  return name ? `${file}::${name}` : file;
}

function sourceFile(given: string | undefined, bundle?: Bundle): string {
  if (!bundle) return partsOf(given).file ?? "main.php";
  const file = partsOf(given).file ?? detectedFile(bundle);
  if (hasFile(bundle, file)) return file;
  throw unmatched(given ?? file);
}

/** Reads `file.php::function`, `file.php` or `function`. */
function partsOf(given: string | undefined): { file?: string; name?: string } {
  if (!given) return {};
  if (FUNCTION_NAME.test(given)) return { name: given };
  const [file = "", name, ...rest] = given.split("::");
  if (file.endsWith(".php") && rest.length === 0 && (name === undefined || FUNCTION_NAME.test(name))) {
    return { file: checkedEntrypoint(file, EXAMPLE), name };
  }
  throw malformed(given, say("wanted_php_handler"), EXAMPLE);
}

function detectedFile(bundle: Bundle): string {
  const candidates = candidateFiles(bundle, (path) => path.endsWith(".php") && !path.startsWith("vendor/"));
  const withHandler = candidates.filter((path) =>
    functionsIn(codeOf(textOf(bundle, path) ?? "")).includes(USUAL_FUNCTION),
  );
  const file =
    onlyOne(withHandler) ?? USUAL_FILES.find((path) => candidates.includes(path)) ?? onlyOne(candidates);
  if (file) return file;
  throw undetected(candidates, ".php", EXAMPLE);
}

/** If the file calls its only function itself, the file is a script and the function is not a handler. */
function detectedFunction(source: string): string | undefined {
  const code = codeOf(source);
  const functions = functionsIn(code);
  if (functions.includes(USUAL_FUNCTION)) return USUAL_FUNCTION;
  const only = onlyOne(functions);
  const words = outsideBraces(code).split(/[^\p{L}\p{N}_$]+/u);
  const isScript = words.filter((word) => word === only).length > 1 || words.includes("echo");
  return isScript ? undefined : only;
}

/** Each pattern also matches up to the end of the text, so that an unclosed one is not scanned twice. */
const NOT_CODE = new RegExp(
  [
    /(?:^|\?>)[\s\S]*?(?:<\?(?:php)?|$)/,
    /\/\*[\s\S]*?(?:\*\/|$)/,
    /(?:\/\/|#(?!\[))(?:(?!\?>).)*/,
    /<<<[ \t]*["']?(\w+)\b[\s\S]*?(?:\n[ \t]*\1\b|$)/,
    /'(?:[^'\\]|\\[\s\S]?)*(?:'|$)/,
    /"(?:[^"\\]|\\[\s\S]?)*(?:"|$)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** Returns the source without markup, comments and strings. */
function codeOf(source: string): string {
  return source.replace(NOT_CODE, " ");
}

function outsideBraces(code: string): string {
  let depth = 0;
  const outside = code.split(/([{}])/).filter((piece) => {
    if (piece === "{") depth++;
    if (piece === "}") depth--;
    return depth === 0;
  });
  return outside.join(" ");
}

function functionsIn(code: string): string[] {
  const declarations = outsideBraces(code).matchAll(/\bfunction[\s&]+([\p{L}_][\p{L}\p{N}_]*)\s*\(/giu);
  return [...declarations].map(([, name = ""]) => name);
}
