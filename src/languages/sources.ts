import type { Bundle, BundleFile } from "#bundle/index.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

/** A file's text without any byte order mark. */
export function textOf(bundle: Bundle, path: string): string | undefined {
  const file = bundle.files.find((each) => each.path === path);
  return file && new TextDecoder().decode(file.content);
}

export function hasFile({ files }: Bundle, path: string): boolean {
  return files.some((file) => file.path === path);
}

export function textFile(path: string, text: string): BundleFile {
  return { path, content: new TextEncoder().encode(text), executable: false };
}

/** The files that could hold the handler: those at the top or, if there are none, those in folders. */
export function candidateFiles(bundle: Bundle, isSource: (path: string) => boolean): string[] {
  const sources = bundle.files.map((file) => file.path).filter((path) => isSource(path) && !isHidden(path));
  const topmost = sources.filter((path) => !path.includes("/"));
  return topmost.length > 0 ? topmost : sources;
}

function isHidden(path: string): boolean {
  return /(^|\/)\./.test(path);
}

export function onlyOne<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}

const MAX_LISTED = 20;

export function undetected(candidates: readonly string[], kind: string, example: string): Problem {
  if (candidates.length === 0) {
    return new Problem("invalid", coded("no_source_file", { kind }));
  }
  const list = candidates.slice(0, MAX_LISTED).join(", ");
  const count = candidates.length - MAX_LISTED;
  const files = count > 0 ? say("and_more", { list, count }) : list;
  return new Problem("invalid", coded("handler_ambiguous", { files, example }));
}

export function unmatched(entrypoint: string): Problem {
  return new Problem(
    "invalid",
    coded("entrypoint_matches_nothing", { entrypoint: JSON.stringify(entrypoint) }),
  );
}

export function malformed(entrypoint: string, wanted: string, example: string): Problem {
  const advice = say("entrypoint_advice", { wanted, example });
  return new Problem(
    "invalid",
    coded("entrypoint_invalid", { entrypoint: JSON.stringify(entrypoint), advice }),
  );
}

/** Gives a relative path of names joined by dots and slashes, without a leading `./`. */
export function checkedEntrypoint(given: string, example: string): string {
  const entrypoint = given.replace(/^\.\//, "");
  const isName = (part: string): boolean => part !== "" && part === part.trim() && !/[\\:\p{Cc}]/u.test(part);
  if (entrypoint.split(/[./]/).every(isName)) return entrypoint;
  throw malformed(given, say("wanted_file_and_function"), example);
}
