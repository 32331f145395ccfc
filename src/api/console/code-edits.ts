import { z } from "zod";
import {
  type ArchiveLimits,
  type Bundle,
  type BundleFile,
  bundleOf,
  checkUnpacked,
  largeTask,
  task,
} from "#bundle/index.ts";
import { quoted } from "#bundle/paths.ts";
import { aboutField, coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

const fileDetails = z
  .strictObject({
    from: z
      .string()
      .describe("A file as it was before this edit, whose content and executable bit this one gets."),
    text: z.string(),
    base64: z.base64().describe("The content of a binary file."),
    executable: z.boolean(),
  })
  .partial()
  .refine(({ text, base64 }) => text === undefined || base64 === undefined, say("text_and_base64"));

export const fileEdit = z.union([z.string(), z.null(), fileDetails], {
  error: say("bad_file_edit"),
});

type Edits = Record<string, z.infer<typeof fileEdit>>;

const FEW_EDITS = 32;

export function edited(before: Bundle | undefined, edits: Edits, limits: ArchiveLimits): Promise<Bundle> {
  // JSON crosses between threads many times faster than thousands of strings do.
  return (Object.keys(edits).length > FEW_EDITS ? editMany : editFew)(before, JSON.stringify(edits), limits);
}

const editFew = task("editFew", edit);
const editMany = largeTask("editMany", edit);

function edit(before: Bundle | undefined, json: string, limits: ArchiveLimits): Bundle {
  const originals = new Map(before?.files.map((file) => [file.path, file]));
  const files = new Map(originals);
  for (const [path, change] of Object.entries(JSON.parse(json) as Edits)) {
    if (change === null) files.delete(path);
    else files.set(path, editedFile(path, typeof change === "string" ? { text: change } : change, originals));
  }
  if (files.size === 0) throw new Problem("bad_request", aboutField("files", say("empty")));
  const bundle = bundleOf(files.values());
  checkUnpacked(bundle, limits);
  return bundle;
}

function editedFile(
  path: string,
  { from, text, base64, executable }: z.infer<typeof fileDetails>,
  originals: ReadonlyMap<string, BundleFile>,
): BundleFile {
  const original = originals.get(from ?? path);
  const given = base64 === undefined ? text : Buffer.from(base64, "base64");
  const content = typeof given === "string" ? Buffer.from(given) : (given ?? original?.content);
  if (!content || (from !== undefined && !original)) throw noSuchFile(from ?? path, "bad_request");
  return { path, content, executable: executable ?? original?.executable ?? false };
}

export function noSuchFile(path: string, code: "bad_request" | "not_found"): Problem {
  return new Problem(code, coded("no_such_code_file", { path: quoted(path) }));
}
