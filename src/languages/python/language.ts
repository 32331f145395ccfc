import { adapterFile } from "#languages/adapter-file.ts";
import { languageStyles } from "#languages/handler-styles.ts";
import type { Language } from "#languages/language.ts";
import { foldAdapter } from "#runtimes/python/source.macro.ts" with { type: "macro" };
import { buildScript, needsBuild } from "./build.ts";
import { entrypointOf, sourceFile } from "./entrypoint.ts";

export const python: Language = {
  name: "python",
  aliases: ["python3.11"],
  markers: { manifests: ["requirements.txt"], extensions: [".py"] },
  weakMarkers: { manifests: ["pyproject.toml", "uv.lock", "poetry.lock", "Pipfile", "manage.py"] },
  image: "ghcr.io/fission/python-env:1.35.0",
  builderImage: "ghcr.io/fission/python-builder:1.35.0",
  buildCommand: "build",
  environmentVersion: 3,
  handlerStyles: languageStyles.python,
  needsBuild,
  buildScript,
  entrypointOf,
  sourceFile,
  ...adapterFile("py", foldAdapter()),
};
