import { languageStyles } from "#fission/handler-styles.ts";
import { adapterFile } from "./adapter-file.ts";
import type { Language } from "./language.ts";
import { adapterSource } from "./python-adapter.ts";
import { buildScript, needsBuild } from "./python-build.ts";
import { entrypointOf, sourceFile } from "./python-entrypoint.ts";

export const python: Language = {
  name: "python",
  aliases: ["python3.11"],
  image: "ghcr.io/fission/python-env",
  builderImage: "ghcr.io/fission/python-builder",
  buildCommand: "build",
  environmentVersion: 3,
  handlerStyles: languageStyles.python,
  needsBuild,
  buildScript,
  entrypointOf,
  sourceFile,
  ...adapterFile("py", adapterSource),
};
