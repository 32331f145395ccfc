import type { BundleFile } from "#bundle/index.ts";
import { RESERVED } from "#languages/adapter-file.ts";
import { textFile } from "#languages/sources.ts";
import mainSource from "#runtimes/go/image/main.go" with { type: "text" };
import { folderOf, goFilesOf } from "./source.ts";

const MAIN = /(?<=\bfunc\s+)main(?=\s*\(\s*\))/;

/** Makes adapted code a program instead of a plugin. A `main` of its own is renamed, since a plugin's never runs either. */
export function asProgram(files: BundleFile[]): BundleFile[] {
  const renamed = new Map<string, BundleFile>();
  for (const file of goFilesOf({ files }).filter((each) => folderOf(each) === ".")) {
    const at = file.code.search(MAIN);
    if (at >= 0)
      renamed.set(file.path, textFile(file.path, `${file.text.slice(0, at)}sless_${file.text.slice(at)}`));
  }
  return [
    ...files.map((file) => renamed.get(file.path) ?? file),
    textFile(`${RESERVED}.main.go`, mainSource),
  ];
}
