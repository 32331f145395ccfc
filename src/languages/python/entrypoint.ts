import type { Bundle } from "#bundle/index.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import {
  candidateFiles,
  checkedEntrypoint,
  hasFile,
  onlyOne,
  textOf,
  undetected,
  unmatched,
} from "#languages/sources.ts";
import { isPython, mainFileOf } from "./main-file.ts";
import {
  bindsUsualName,
  functionsIn,
  hasAsgiFunction,
  hasGoogleFunction,
  mentionsApp,
  usualFunction,
} from "./text.ts";

const EXAMPLE = "main.handler";

export function entrypointOf(bundle: Bundle, given?: string): string {
  const candidates = candidateFiles(bundle, isPython);
  if (!given) {
    const detected = mainFileOf(bundle);
    if (detected) return withFunction(bundle, detected);
    throw undetected(candidates, ".py", EXAMPLE);
  }
  const entrypoint = checked(given);
  if (/[./]/.test(entrypoint)) return entrypoint;

  // To Fission a bare word is a function in main.py. Otherwise it is a file, or a function in the detected file.
  if (functionsIn(textOf(bundle, "main.py") ?? "").includes(entrypoint)) return entrypoint;
  if (candidates.includes(`${entrypoint}.py`)) return withFunction(bundle, `${entrypoint}.py`);
  const detected = mainFileOf(bundle);
  return detected && detected !== "main.py" ? `${moduleOf(detected)}.${entrypoint}` : entrypoint;
}

/** Also reads `module:app` and `module:factory()`, as gunicorn and uvicorn do. */
function checked(given: string): string {
  return checkedEntrypoint(given.replace(/^([^:]+):([\p{L}_][\p{L}\p{N}_]*(\(\))?)$/u, "$1.$2"), EXAMPLE);
}

/**
 * Whether the code may be an ASGI app. Fission's image has no ASGI server, so such an app needs a build even
 * without dependencies. A vendored framework matches too.
 */
export function needsAsgiServer(bundle: Bundle, style?: HandlerStyle): boolean {
  if (style) return style === "asgi";
  return bundle.files.some(
    ({ path, content }) => isPython(path) && hasAsgiFunction(new TextDecoder().decode(content)),
  );
}

export function sourceFile(given: string | undefined, bundle?: Bundle): string {
  if (!bundle) return `${given ? moduleNamedBy(checked(given)).replaceAll(".", "/") : "main"}.py`;
  const entrypoint = entrypointOf(bundle, given);
  const path = [moduleNamedBy(entrypoint), moduleOf(entrypoint)]
    .flatMap((module) => {
      const nested = module.replaceAll(".", "/");
      return [`${nested}/__init__.py`, `${nested}.py`, `${module}.py`];
    })
    .find((candidate) => hasFile(bundle, candidate));
  if (path) return path;
  throw unmatched(entrypoint);
}

/** A bare word is a function in main.py. */
function moduleNamedBy(entrypoint: string): string {
  return /[./]/.test(entrypoint) ? moduleOf(entrypoint.replace(/\.[^./]+$/, "")) : "main";
}

/** If the function is not certain from the text, this returns only the file and the adapter chooses. */
function withFunction(bundle: Bundle, path: string): string {
  const text = textOf(bundle, path) ?? "";
  const functions = functionsIn(text);
  const isAmbiguous =
    functions.length > 1 && ["handle", "lambda_handler"].some((name) => functions.includes(name));
  if (mentionsApp(text) || hasGoogleFunction(text) || isAmbiguous) return path;
  const name = usualFunction(text) ?? (bindsUsualName(text) ? undefined : onlyOne(functions));
  return name ? `${moduleOf(path)}.${name}` : path;
}

function moduleOf(path: string): string {
  return path.replace(/\.py$/, "");
}
