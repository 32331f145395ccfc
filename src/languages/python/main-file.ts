import type { Bundle } from "#bundle/index.ts";
import { candidateFiles, onlyOne } from "#languages/sources.ts";
import {
  bindsUsualName,
  djangoSettingsIn,
  functionsIn,
  hasGoogleFunction,
  isLauncherOrStub,
  isPackageStub,
  isScript,
  mayHoldApp,
  usualFunction,
} from "./text.ts";

const USUAL_FILES = ["main.py", "handler.py"];
/** Conventional names of the file with the app or the handler, most specific first. */
const APP_FILES = ["lambda_function", "wsgi", "asgi", "main", "app", "application", "index", "server", "api"];
const NOT_THE_APP =
  /(^|\/)(\.|(tests?|docs|examples|scripts|migrations|venv|site-packages)\/|test_|conftest)/;
const DEEPEST = 3;

/** The text of each Python file, by its path. */
type Sources = Map<string, string>;

export const isPython = (path: string): boolean => path.endsWith(".py");
const isManager = (path: string): boolean => /(^|\/)manage\.py$/.test(path);

/** Finds the file with the handler or the app. The choice of release 0.1.20 wins, unless it cannot serve requests. */
export function mainFileOf(bundle: Bundle): string | undefined {
  const sources: Sources = new Map(
    bundle.files
      .filter(({ path }) => isPython(path))
      .map(({ path, content }) => [path, new TextDecoder().decode(content)]),
  );
  const textAt = (path: string): string => sources.get(path) ?? "";
  const candidates = candidateFiles(bundle, isPython);
  const plain =
    USUAL_FILES.find((path) => candidates.includes(path)) ??
    onlyOne(candidates) ??
    onlyOne(candidates.filter((path) => usualFunction(textAt(path), ["main", "handler"])));
  if (plain && mayAnswer(plain, textAt(plain))) return plain;
  return djangoFileOf(sources) ?? appFileOf(sources) ?? plain;
}

function mayAnswer(path: string, text: string): boolean {
  if (djangoSettingsIn(text) && isManager(path)) return false;
  if (isPackageStub(text)) return false;
  if (mayHoldApp(text) || bindsUsualName(text)) return true;
  if (isScript(text)) return USUAL_FILES.includes(path) && !isLauncherOrStub(text);
  // `import *` may bring in a handler.
  return usualFunction(text) !== undefined || functionsIn(text).length === 1 || / import \*/.test(text);
}

/** `wsgi.py` lies in the package that holds the settings, or in one above it. */
function djangoFileOf(sources: Sources): string | undefined {
  const [manager] = [...sources.keys()].filter(isManager).sort((a, b) => depthOf(a) - depthOf(b));
  const settings = manager && djangoSettingsIn(sources.get(manager) ?? "");
  if (!manager || !settings) return undefined;
  const base = manager.slice(0, -"manage.py".length);
  const steps = settings.split(".", DEEPEST + 1).map((part) => `${part}/`);
  const folders = steps.map((_, index) => steps.slice(0, index).join("")).reverse();
  return ["wsgi.py", "asgi.py"]
    .flatMap((name) => folders.map((folder) => base + folder + name))
    .find((path) => sources.has(path));
}

function appFileOf(sources: Sources): string | undefined {
  const holders = [...sources]
    .filter(([path, text]) => depthOf(path) <= DEEPEST && !NOT_THE_APP.test(path) && holdsHandler(path, text))
    .map(([path]) => path);
  const least = Math.min(...new Set(holders.map(depthOf)));
  const topmost = holders.filter((path) => depthOf(path) === least);
  const named = APP_FILES.map((name) => topmost.filter((path) => `/${path}`.endsWith(`/${name}.py`)));
  const packages = topmost.filter((path) => path.endsWith("/__init__.py"));
  // Two files of one name, such as a/app.py and b/app.py, are ambiguous, so the owner must choose.
  return onlyOne([...named, packages, topmost].find((paths) => paths.length > 0) ?? []);
}

function holdsHandler(path: string, text: string): boolean {
  const names = /(^|\/)(index|lambda_function)\.py$/.test(path)
    ? ["lambda_handler", "handler"]
    : ["lambda_handler"];
  return mayHoldApp(text) || usualFunction(text, names) !== undefined || hasGoogleFunction(text);
}

function depthOf(path: string): number {
  return path.split("/").length;
}
