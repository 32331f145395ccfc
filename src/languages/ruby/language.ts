import { type Bundle, bundleOf } from "#bundle/index.ts";
import type { AdaptedCode, Language } from "#languages/language.ts";
import { malformed, onlyOne, textFile, textOf, undetected } from "#languages/sources.ts";
import adapterSource from "#runtimes/ruby/adapter.rb" with { type: "text" };
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

const USUAL_METHODS = ["handler", "main"];
const USUAL_FILES = ["main.rb", "handler.rb"];
const EXAMPLE = "handler";

const ADAPTER = "sless_adapter.rb";
const BUILD_SCRIPT = "sless_build.sh";
/** Fission loads every file outside `vendor/` before the adapter could set variables or catch an error. */
const USER_FOLDER = "vendor/function/";

/** Fission's own build looks at the top only, and silently installs nothing without a Gemfile.lock. */
const BUILD = `set -e
cd "$SRC_PKG/${USER_FOLDER}"
export BUNDLE_PATH=vendor/bundle BUNDLE_WITHOUT=development:test
if [ -f Gemfile.lock ]; then
  export BUNDLE_FROZEN=true
fi
bundle install --standalone
cp -R "$SRC_PKG" "$DEPLOY_PKG"
`;

export const ruby: Language = {
  name: "ruby",
  isSerial: true,
  aliases: [],
  markers: { manifests: ["Gemfile"], extensions: [".rb"] },
  image: "ghcr.io/fission/ruby-env:1.32.0",
  builderImage: "ghcr.io/fission/ruby-builder:1.32.0",
  buildCommand: `sh ${BUILD_SCRIPT}`,
  environmentVersion: 3,
  needsBuild,
  entrypointOf,
  sourceFile,
  adapt,
  withoutAdapter,
};

function needsBuild(bundle: Bundle): boolean {
  return /\b(gem|gemspec|eval_gemfile)\b/.test((textOf(bundle, "Gemfile") ?? "").replace(/#.*/g, ""));
}

function adapt(bundle: Bundle): AdaptedCode {
  const moved = bundle.files.map((file) => ({ ...file, path: USER_FOLDER + file.path }));
  return {
    files: [textFile(ADAPTER, adapterSource), textFile(BUILD_SCRIPT, BUILD), ...moved],
    functionName: "sless_handler",
  };
}

/** A file that somebody else added to the archive is kept, so that it shows as drift. */
function withoutAdapter(bundle: Bundle): Bundle {
  const files = bundle.files.filter(({ path }) => path !== ADAPTER && path !== BUILD_SCRIPT);
  if (!files.every(({ path }) => path.startsWith(USER_FOLDER))) return bundle;
  return bundleOf(files.map((file) => ({ ...file, path: file.path.slice(USER_FOLDER.length) })));
}

/** If the method is not found in the text, the adapter looks for `handler` and lists the methods that exist. */
function entrypointOf(bundle: Bundle, given?: string): string {
  const files = loadedFiles(bundle);
  if (files.length === 0) throw undetected(files, ".rb", EXAMPLE);
  if (given) return checkedMethod(given);
  const methods = files.flatMap((path) => methodsIn(bundle, path));
  return USUAL_METHODS.find((name) => methods.includes(name)) ?? onlyOne(methods) ?? EXAMPLE;
}

function sourceFile(given: string | undefined, bundle?: Bundle): string {
  if (!bundle) return "main.rb";
  const method = entrypointOf(bundle, given);
  const files = loadedFiles(bundle);
  const file =
    files.findLast((path) => methodsIn(bundle, path).includes(method)) ??
    USUAL_FILES.find((path) => files.includes(path)) ??
    onlyOne(files);
  if (file) return file;
  throw new Problem("invalid", coded("ruby_method_missing", { name: method }));
}

function checkedMethod(given: string): string {
  if (/^[\p{L}_][\p{L}\p{N}_]*[?!]?$/u.test(given)) return given;
  throw malformed(given, say("wanted_ruby_method"), EXAMPLE);
}

function loadedFiles(bundle: Bundle): string[] {
  return bundle.files
    .map(({ path }) => path)
    .filter((path) => path.endsWith(".rb") && !/^(vendor|test|spec)\/|(^|\/)\./.test(path));
}

/** The methods at the top level, which are indented as the file's first line of code is. */
function methodsIn(bundle: Bundle, path: string): string[] {
  const text = textOf(bundle, path) ?? "";
  const indent = /^[ \t]*(?=[^\s#])/m.exec(text)?.[0];
  return [...text.matchAll(/^([ \t]*)def +(?!self\.)([\p{L}_][\p{L}\p{N}_]*[?!]?)/gmu)]
    .filter(([, own]) => own === indent)
    .map(([, , name = ""]) => name);
}
