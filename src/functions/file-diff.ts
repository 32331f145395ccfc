// What differs between the files of two versions.

import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { z } from "zod";
import { type Bundle, type BundleFile, largeTask } from "#bundle/index.ts";

const side = z.object({ size: z.number(), executable: z.boolean() }).nullable();

export const fileDiff = z.object({
  path: z.string(),
  from: side.describe("Null for a file that was added."),
  to: side.describe("Null for a file that was removed."),
  hunks: z.array(
    z.object({
      from_line: z.number(),
      to_line: z.number(),
      lines: z
        .array(z.string())
        .describe("As in a unified diff: each begins with `+`, `-`, a space or `\\`."),
    }),
  ),
  omitted: z
    .enum(["binary", "too_large", "not_asked"])
    .nullable()
    .describe("Why it has no hunks. With `not_asked`, ask for this `path` alone."),
});
export type FileDiff = z.infer<typeof fileDiff>;

type Lines = Pick<FileDiff, "hunks" | "omitted">;

interface Pair {
  path: string;
  from?: BundleFile;
  to?: BundleFile;
}

/** The time to compare two texts grows with the square of the lines that differ. */
interface Limits {
  changedLines: number;
  characters: number;
}

const LARGEST_FILE = 2 * 1024 * 1024;
const ALONE: Limits = { changedLines: 3000, characters: 512 * 1024 };
const IN_A_LIST: Limits = { changedLines: 300, characters: 32 * 1024 };
const FILES_WITH_LINES = 10;
const CONTEXT_LINES = 3;

/** The shallowest come first, so that vendored code crowds nothing out. Only the first few have their lines. */
export const diffFiles = largeTask("diffFiles", (from: Bundle, to: Bundle, only?: string): FileDiff[] => {
  const pairs = changedPairs(from, to).filter(({ path }) => only === undefined || path === only);
  return pairs.map((pair, index) => ({
    path: pair.path,
    from: sideOf(pair.from),
    to: sideOf(pair.to),
    ...linesOf(pair, only !== undefined, index < FILES_WITH_LINES),
  }));
});

function changedPairs(before: Bundle, after: Bundle): Pair[] {
  const pairs = new Map<string, Pair>(before.files.map((from) => [from.path, { path: from.path, from }]));
  for (const to of after.files) pairs.set(to.path, { ...pairs.get(to.path), path: to.path, to });
  const depthOf = ({ path }: Pair): number => path.split("/").length;
  return [...pairs.values()]
    .filter((pair) => pair.from?.executable !== pair.to?.executable || !hasSameContent(pair))
    .sort((a, b) => depthOf(a) - depthOf(b) || (a.path < b.path ? -1 : 1));
}

function hasSameContent({ from, to }: Pair): boolean {
  return from !== undefined && to !== undefined && Buffer.compare(from.content, to.content) === 0;
}

function sideOf(file: BundleFile | undefined): FileDiff["from"] {
  return file ? { size: file.content.length, executable: file.executable } : null;
}

function linesOf(pair: Pair, isAlone: boolean, isAmongFirst: boolean): Lines {
  if (hasSameContent(pair)) return { hunks: [], omitted: null };
  const contents = [pair.from, pair.to].map((file) => file?.content ?? new Uint8Array());
  if (contents.some((bytes) => bytes.includes(0) || !isUtf8(bytes))) return { hunks: [], omitted: "binary" };
  if (contents.some((bytes) => bytes.length > LARGEST_FILE)) return { hunks: [], omitted: "too_large" };
  const hunks = isAmongFirst && hunksOf(contents, isAlone ? ALONE : IN_A_LIST);
  return hunks ? { hunks, omitted: null } : { hunks: [], omitted: isAlone ? "too_large" : "not_asked" };
}

function hunksOf(contents: Uint8Array[], limits: Limits): FileDiff["hunks"] | undefined {
  const [before = "", after = ""] = contents.map((bytes) => Buffer.from(bytes).toString());
  const options = { context: CONTEXT_LINES, maxEditLength: limits.changedLines };
  const hunks = structuredPatch("", "", before, after, undefined, undefined, options)?.hunks;
  const characters = hunks?.flatMap(({ lines }) => lines).reduce((sum, line) => sum + line.length, 0) ?? 0;
  if (characters > limits.characters) return undefined;
  return hunks?.map(({ oldStart, newStart, lines }) => ({ from_line: oldStart, to_line: newStart, lines }));
}
