import { languageStyles } from "#fission/handler-styles.ts";
import { adapterSource } from "#runtimes/nodejs/adapter/source.ts" with { type: "macro" };
import { adapterFile } from "./adapter-file.ts";
import type { Language } from "./language.ts";
import { buildScript, needsBuild } from "./nodejs-build.ts";
import { entrypointOf, sourceFile } from "./nodejs-entrypoint.ts";

export const nodejs: Language = {
  name: "nodejs",
  aliases: ["nodejs20", "nodejs22"],
  image: "ghcr.io/fission/node-env",
  builderImage: "ghcr.io/fission/node-builder",
  buildCommand: "build",
  environmentVersion: 3,
  handlerStyles: languageStyles.nodejs,
  needsBuild,
  buildScript,
  entrypointOf,
  sourceFile,
  ...adapterFile("mjs", adapterSource()),
};
