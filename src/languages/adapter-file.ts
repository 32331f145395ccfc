import { type Bundle, type BundleFile, bundleOf } from "#bundle/index.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { BUILD_FOLDER } from "./adapter.ts";
import type { Language } from "./language.ts";
import { textFile } from "./sources.ts";

export const RESERVED = "sless_adapter";

/** Refuses code that has a file where the adapter goes. */
export function refuseReserved({ files }: Bundle, isReserved: (file: BundleFile) => boolean): void {
  const path = files.find(isReserved)?.path;
  if (path) throw new Problem("invalid", coded("file_name_reserved", { name: RESERVED, path }));
}

/** For languages whose adapter is one fixed module beside the user's files, exporting `handler`. */
export function adapterFile(extension: string, source: string): Pick<Language, "adapt" | "withoutAdapter"> {
  const path = `${RESERVED}.${extension}`;
  return {
    adapt(bundle) {
      // A runtime could mistake a folder of that name, or a file with another extension, for the adapter.
      refuseReserved(bundle, (file) => file.path.split(/[./]/, 1)[0]?.toLowerCase() === RESERVED);
      return { files: [...bundle.files, textFile(path, source)], functionName: `${RESERVED}.handler` };
    },
    withoutAdapter: (bundle) =>
      bundleOf(
        bundle.files.filter((file) => file.path !== path && !file.path.startsWith(`${BUILD_FOLDER}/`)),
      ),
  };
}
