import { bundleOf } from "#bundle/index.ts";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import { RESERVED, refuseReserved } from "#languages/adapter-file.ts";
import type { Language } from "#languages/language.ts";
import { hasFile } from "#languages/sources.ts";
import { memoize } from "#support/memoize.ts";
import { serverBuildOf } from "./build.ts";

/** Fission unpacks an archive from this version of Environment on, and the launcher needs a folder in every language. */
const ENVIRONMENT_VERSION = 3;

/** The language as it treats code with a `start_command`, which gets no adapter and has no entrypoint. */
export const forServers = memoize(
  (language: Language): Language => ({
    ...language,
    runsServers: true,
    environmentVersion: ENVIRONMENT_VERSION,
    buildScript: serverBuildOf(language),
    entrypointOf: () => "",
    sourceFile(_, bundle) {
      if (!bundle) return language.sourceFile(undefined);
      const { extensions, manifests } = language.markers;
      const paths = bundle.files.map(({ path }) => path);
      const sources = paths.filter((path) => extensions.some((extension) => path.endsWith(extension)));
      const atTop = sources.find((path) => !path.includes("/"));
      return atTop ?? manifests.find((path) => hasFile(bundle, path)) ?? sources[0] ?? paths[0] ?? "";
    },
    adapt(bundle) {
      refuseReserved(bundle, ({ path }) => path.split(/[./]/, 1)[0]?.toLowerCase() === RESERVED);
      return { files: [...bundle.files], functionName: "start_command" };
    },
    withoutAdapter: ({ files }) => bundleOf(files.filter(({ path }) => !path.startsWith(`${BUILD_FOLDER}/`))),
    fromBare: undefined,
  }),
);
