import { type ArchiveLimits, type Bundle, bundleOf, checkUnpacked, task } from "#bundle/index.ts";
import { Problem } from "#support/problem.ts";

/** A path's new text, or null to remove it. The texts come as files, so that their number counts as work. */
export interface Edit {
  path: string;
  content: string | null;
}

export const edited = task("edit", (before: Bundle | undefined, edits: Edit[], limits: ArchiveLimits) => {
  const files = new Map(before?.files.map((file) => [file.path, file]));
  for (const { path, content } of edits) {
    const executable = files.get(path)?.executable ?? false;
    if (content === null) files.delete(path);
    else files.set(path, { path, content: Buffer.from(content), executable });
  }
  if (files.size === 0) throw new Problem("bad_request", "files: must not be empty");
  const bundle = bundleOf(files.values());
  checkUnpacked(bundle, limits);
  return bundle;
});
