import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, isAbsolute, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { inspect } from "node:util";
import type { LoadError } from "#languages/adapter.ts";
import { isJavaScript } from "#runtimes/nodejs/extensions.ts";
import { sourceOfCompiled } from "./build-report.ts";
import { EntrypointError } from "./entrypoint.ts";
import { isOwn, ownScripts, root, shown } from "./own-files.ts";

type Place = Pick<LoadError, "file" | "line">;

const MAX_MESSAGE_LENGTH = 2000;
const OUT_OF_MEMORY = /allocation failed|out of memory|(cannot|could not|failed to) allocate/i;

/** Says why the code did not load, in terms of the user's own files. It never throws. */
export function diagnose(thrown: unknown): LoadError {
  try {
    const error = classify(thrown);
    const message = error.message.replaceAll(`${pathToFileURL(root).href}/`, "").replaceAll(root + sep, "");
    return { ...error, message: message.slice(0, MAX_MESSAGE_LENGTH) };
  } catch {
    return { kind: "exception", message: "The code threw an error that cannot be described." };
  }
}

function classify(thrown: unknown): LoadError {
  if (thrown instanceof EntrypointError) return { kind: "entrypoint", message: thrown.message };
  if (!(thrown instanceof Error)) return { kind: "exception", message: `The code threw ${inspect(thrown)}` };

  if (OUT_OF_MEMORY.test(thrown.message)) {
    const message = `The function ran out of memory as it loaded (${thrown.message}). Raise memory_mb.`;
    return { kind: "exception", message, ...placeIn(thrown.stack ?? "") };
  }
  const missing = missingModule(thrown);
  if (missing) return missing;

  const message = `${thrown.name}: ${thrown.message}`;
  const stack = thrown.stack ?? "";
  const unparsed = thrown instanceof SyntaxError && (placeIn(firstLineOf(stack)) ?? findUnparsable(thrown));
  return unparsed
    ? { kind: "syntax", message, ...unparsed }
    : { kind: "exception", message, ...placeIn(stack) };
}

function missingModule(error: Error): LoadError | undefined {
  const [, name, importer] =
    /^Cannot find (?:module|package) '(.+?)'(?: imported from (.+))?/.exec(error.message) ?? [];
  if (!name) return undefined;

  const isPath = name.startsWith(".") || isAbsolute(name);
  const packageName = /^(@[^/]+\/)?[^/]+/.exec(name)?.[0];
  const message = isPath
    ? `Cannot find the file "${name}". Check its name and extension, and that it is not excluded.`
    : `Cannot find the module "${name}". Add "${packageName}" to the dependencies in package.json.`;
  const place = importer
    ? placeOfImport(sourceOfCompiled(importer), isPath ? basename(name) : name)
    : placeIn(error.stack ?? "");
  return { kind: "dependency", message, ...place };
}

/** A failed `import` has no stack frame, so its line is looked up in the text. */
function placeOfImport(importer: string, name: string): Place | undefined {
  if (!isOwn(importer)) return undefined;
  const quotesName = (line: string): boolean =>
    /\b(import|from)\b/.test(line) && line.split(/["'`]/).some((text) => `/${text}/`.includes(`/${name}/`));
  const index = readFileSync(importer, "utf8").split("\n").findIndex(quotesName);
  return { file: shown(importer), line: index < 0 ? undefined : index + 1 };
}

/** The first mention of one of the user's files, with a line, in a stack trace. */
function placeIn(trace: string): Place | undefined {
  for (const [, location = "", line] of trace.matchAll(
    /(?:^|\(|at (?:async )?)((?:file:\/\/)?\/.+?):(\d+)(?::\d+\)?)?$/gm,
  )) {
    const path = location.startsWith("file:") ? fileURLToPath(location) : location;
    if (isOwn(path)) return { file: shown(path), line: Number(line) };
  }
  return undefined;
}

function firstLineOf(text: string): string {
  return text.split("\n", 1)[0] ?? "";
}

const PARSE_EACH = `
  const { files, message } = JSON.parse(fs.readFileSync(0, "utf8"));
  for (const identifier of files) {
    try {
      new vm.SourceTextModule(fs.readFileSync(identifier, "utf8"), { identifier });
    } catch (error) {
      if (error.message === message) throw error;
    }
  }
`;

/**
 * Node shows where an ES module fails to parse only when it dies of the error. So another process parses
 * the user's files, running none of them, and dies of the one that fails in the same way.
 */
function findUnparsable({ message }: SyntaxError): Place | undefined {
  const { stderr } = spawnSync(
    process.execPath,
    ["--experimental-vm-modules", "--no-warnings", "-e", PARSE_EACH],
    {
      input: JSON.stringify({ files: ownScripts().filter(isJavaScript), message }),
      env: { ...process.env, NODE_OPTIONS: "" },
      encoding: "utf8",
      timeout: 20_000,
    },
  );
  return placeIn(firstLineOf(stderr ?? ""));
}
