import { join } from "node:path";
import { filesNamed, isScript, isTypeScript } from "#runtimes/nodejs/extensions.ts";
import { compiledFrom } from "./build-report.ts";
import { isFile, ownScripts, root, shown } from "./own-files.ts";

export interface Entrypoint {
  file: string;
  exportName?: string;
}

export class EntrypointError extends Error {}

const MAX_LISTED = 20;

/** Reads `file.export` or `file`. The file may be in a folder, and have dots or an extension. */
export function locateEntrypoint(entrypoint: string): Entrypoint {
  const whole = scriptNamed(entrypoint);
  if (whole && isScript(entrypoint)) return { file: whole };

  const [, name, exportName] = /^(.+)\.([^./]+)$/.exec(entrypoint) ?? [];
  const file = name && !isScript(entrypoint) && scriptNamed(name);
  if (file) return { file, exportName };
  if (whole) return { file: whole };

  const scripts = listed(ownScripts().map(shown));
  throw new EntrypointError(`The entrypoint "${entrypoint}" matches no file. The scripts are: ${scripts}.`);
}

function scriptNamed(name: string): string | undefined {
  return filesNamed(name)
    .map((path) => join(root, path))
    .find(isFile);
}

/** The file itself, or the JavaScript that the build made of it. */
export function runnableFile(file: string): string {
  const compiled = compiledFrom(file);
  if (compiled) return compiled;
  if (!isTypeScript(file)) return file;
  throw new EntrypointError(`${shown(file)} is TypeScript, and no build compiled it. Deploy the code again.`);
}

export function listed(names: string[]): string {
  const more = names.length > MAX_LISTED ? ` and ${names.length - MAX_LISTED} more` : "";
  return names.length === 0 ? "nothing" : names.slice(0, MAX_LISTED).join(", ") + more;
}
