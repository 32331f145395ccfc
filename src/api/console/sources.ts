// A function's files as an editor gets them.

import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { Problem } from "#support/problem.ts";
import { type KnownFunction, latestRevision } from "./function-view.ts";
import type { EditRequest } from "./requests.ts";

const sourceFile = z.object({
  path: z.string(),
  size: z.number(),
  text: z
    .string()
    .nullable()
    .describe("Null if it is binary, or if the texts would pass the limit of inline code."),
});
export type SourceFile = z.infer<typeof sourceFile>;

export const sources = z.object({
  revision: z.string().nullable(),
  file: z.string().describe("The handler's file."),
  files: z.array(sourceFile),
});
export type Sources = z.infer<typeof sources>;

/** The handler's file gets its text first, and then the shallowest, so that vendored code crowds nothing out. */
export function sourceFiles(
  files: readonly { path: string; content: Uint8Array }[],
  handler: string,
  budget: number,
): SourceFile[] {
  const rank = (path: string): number => (path === handler ? 0 : path.split("/").length);
  const texts = new Map<string, string>();
  let left = budget;
  for (const { path, content } of files.toSorted((a, b) => rank(a.path) - rank(b.path))) {
    if (content.length > left || !isUtf8(content) || content.includes(0)) continue;
    left -= content.length;
    texts.set(path, Buffer.from(content).toString());
  }
  return files.map(({ path, content }) => ({ path, size: content.length, text: texts.get(path) ?? null }));
}

export function requireRevision(fn: KnownFunction, { revision }: EditRequest): void {
  if (!revision || revision === latestRevision(fn)) return;
  throw new Problem("conflict", `The code of ${fn.key.name} has changed since this edit began.`);
}
