import type { Bundle } from "#bundle/index.ts";
import adapterSource from "#runtimes/python/adapter.py" with { type: "text" };
import { adapterFile } from "./adapter-file.ts";
import type { Language } from "./language.ts";
import { candidateFiles, checkedEntrypoint, onlyOne, textOf, undetected, unmatched } from "./sources.ts";

const USUAL_FILES = ["main.py", "handler.py"];
const USUAL_FUNCTIONS = ["main", "handler"];
const EXAMPLE = "main.handler";

export const python: Language = {
  name: "python",
  aliases: ["python3.11"],
  image: "ghcr.io/fission/python-env",
  builderImage: "ghcr.io/fission/python-builder",
  buildCommand: "build",
  environmentVersion: 3,
  needsBuild,
  entrypointOf,
  sourceFile,
  ...adapterFile("py", adapterSource),
};

/** Anything but a comment or an option; `-r` and `-e` are the options that name something to install. */
const REQUIREMENT = /^[ \t]*([^\s#-]|-[re]|--requirement|--editable)/m;

function needsBuild(bundle: Bundle): boolean {
  return REQUIREMENT.test(textOf(bundle, "requirements.txt") ?? "");
}

function entrypointOf(bundle: Bundle, given?: string): string {
  const candidates = candidateFiles(bundle, (path) => path.endsWith(".py"));
  const detected =
    USUAL_FILES.find((path) => candidates.includes(path)) ??
    onlyOne(candidates) ??
    onlyOne(candidates.filter((path) => usualFunction(functionsIn(bundle, path))));

  if (!given) {
    if (detected) return withFunction(bundle, detected);
    throw undetected(candidates, ".py", EXAMPLE);
  }
  const entrypoint = checkedEntrypoint(given, EXAMPLE);
  if (/[./]/.test(entrypoint)) return entrypoint;

  // To Fission a bare word is a function in main.py. Failing that, it is a file, or in the detected file.
  if (functionsIn(bundle, "main.py").includes(entrypoint)) return entrypoint;
  if (candidates.includes(`${entrypoint}.py`)) return withFunction(bundle, `${entrypoint}.py`);
  return detected && detected !== "main.py" ? `${moduleOf(detected)}.${entrypoint}` : entrypoint;
}

function sourceFile(given: string | undefined, bundle?: Bundle): string {
  if (!bundle)
    return `${given ? moduleNamedBy(checkedEntrypoint(given, EXAMPLE)).replaceAll(".", "/") : "main"}.py`;
  const entrypoint = entrypointOf(bundle, given);
  const path = [moduleNamedBy(entrypoint), moduleOf(entrypoint)]
    .flatMap((module) => {
      const nested = module.replaceAll(".", "/");
      return [`${nested}/__init__.py`, `${nested}.py`, `${module}.py`];
    })
    .find((candidate) => bundle.files.some((file) => file.path === candidate));
  if (path) return path;
  throw unmatched(entrypoint);
}

/** A bare word is a function in main.py. */
function moduleNamedBy(entrypoint: string): string {
  return /[./]/.test(entrypoint) ? moduleOf(entrypoint.replace(/\.[^./]+$/, "")) : "main";
}

/** Where the text does not show the function, the file alone leaves the choice to the adapter. */
function withFunction(bundle: Bundle, path: string): string {
  const functions = functionsIn(bundle, path);
  const mayBindUsualName = /^(from +\S+ *import .*\b(main|handler)\b|(main|handler) *[:=])/m.test(
    textOf(bundle, path) ?? "",
  );
  const name = usualFunction(functions) ?? (mayBindUsualName ? undefined : onlyOne(functions));
  return name ? `${moduleOf(path)}.${name}` : path;
}

function usualFunction(functions: readonly string[]): string | undefined {
  return USUAL_FUNCTIONS.find((name) => functions.includes(name));
}

/** The public functions defined at the top level. */
function functionsIn(bundle: Bundle, path: string): string[] {
  return (textOf(bundle, path) ?? "").match(/(?<=^(?:async )?def )\p{L}[\p{L}\p{N}_]*/gmu) ?? [];
}

function moduleOf(path: string): string {
  return path.replace(/\.py$/, "");
}
