import { type ArchiveLimits, type Bundle, bundleOf, checkUnpacked, largeTask, task } from "#bundle/index.ts";
import { Problem } from "#support/problem.ts";

/** Each path's new text, or null to remove it. */
type Texts = Record<string, string | null>;

const FEW_TEXTS = 32;

export function edited(before: Bundle | undefined, texts: Texts, limits: ArchiveLimits): Promise<Bundle> {
  // JSON crosses between threads many times faster than thousands of strings do.
  return (Object.keys(texts).length > FEW_TEXTS ? editMany : editFew)(before, JSON.stringify(texts), limits);
}

const editFew = task("editFew", edit);
const editMany = largeTask("editMany", edit);

function edit(before: Bundle | undefined, json: string, limits: ArchiveLimits): Bundle {
  const files = new Map(before?.files.map((file) => [file.path, file]));
  for (const [path, text] of Object.entries(JSON.parse(json) as Texts)) {
    const executable = files.get(path)?.executable ?? false;
    if (text === null) files.delete(path);
    else files.set(path, { path, content: Buffer.from(text), executable });
  }
  if (files.size === 0) throw new Problem("bad_request", "files: must not be empty");
  const bundle = bundleOf(files.values());
  checkUnpacked(bundle, limits);
  return bundle;
}
