import { bundleOf } from "#bundle/index.ts";
import { Problem } from "#support/problem.ts";
import { BUILD_FOLDER } from "./adapter.ts";
import type { Language } from "./language.ts";

const MODULE = "sless_adapter";

/** For languages whose adapter is one fixed module beside the user's files, exporting `handler`. */
export function adapterFile(extension: string, source: string): Pick<Language, "adapt" | "withoutAdapter"> {
  const path = `${MODULE}.${extension}`;
  return {
    adapt(bundle) {
      // A runtime could mistake a folder of that name, or a file with another extension, for the adapter.
      const conflicting = bundle.files.find(
        (file) => file.path.split(/[./]/, 1)[0]?.toLowerCase() === MODULE,
      );
      if (conflicting) {
        throw new Problem(
          "invalid",
          `The name ${MODULE} is reserved for the platform. Rename ${conflicting.path}.`,
        );
      }
      const adapter = { path, content: new TextEncoder().encode(source), executable: false };
      return { files: [...bundle.files, adapter], functionName: `${MODULE}.handler` };
    },
    withoutAdapter: (bundle) =>
      bundleOf(
        bundle.files.filter((file) => file.path !== path && !file.path.startsWith(`${BUILD_FOLDER}/`)),
      ),
  };
}
