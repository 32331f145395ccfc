import { pathToFileURL } from "node:url";

/** The local server's launcher lends its own `import()`, since Node gives none to code from V8's cache. */
declare const launcherImport: ((url: string) => Promise<Record<string, unknown>>) | undefined;

export function importFile(file: string): Promise<Record<string, unknown>> {
  const url = pathToFileURL(file).href;
  return typeof launcherImport === "function" ? launcherImport(url) : import(url);
}
