import { adapterFile } from "#languages/adapter-file.ts";
import { languageStyles } from "#languages/handler-styles.ts";
import type { Language } from "#languages/language.ts";
import { adapterSource } from "#runtimes/nodejs/adapter/source.ts" with { type: "macro" };
import { JAVASCRIPT_EXTENSIONS, TYPESCRIPT_EXTENSIONS } from "#runtimes/nodejs/extensions.ts";
import { buildScript, needsBuild } from "./build.ts";
import { entrypointOf, sourceFile } from "./entrypoint.ts";

export const nodejs: Language = {
  name: "nodejs",
  aliases: ["nodejs20", "nodejs22"],
  markers: { manifests: ["package.json"], extensions: JAVASCRIPT_EXTENSIONS },
  weakMarkers: { extensions: TYPESCRIPT_EXTENSIONS },
  image: "ghcr.io/fission/node-env:1.35",
  builderImage: "ghcr.io/fission/node-builder:1.35",
  buildCommand: "build",
  environmentVersion: 3,
  handlerStyles: languageStyles.nodejs,
  needsBuild,
  buildScript,
  entrypointOf,
  sourceFile,
  ...adapterFile("mjs", adapterSource()),
};
