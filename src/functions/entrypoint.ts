import type { Bundle } from "#bundle/index.ts";
import { defaults, type ResourceSpec } from "#controller/objects.ts";
import { languageNamed } from "#languages/index.ts";
import { textOf } from "#languages/sources.ts";

/** In the order in which the adapters read `handler.handle`. */
const HANDLER_FILES: Record<string, string[]> = {
  nodejs: ["handler", "handler/index"].flatMap((stem) =>
    ["js", "mjs", "cjs", "ts"].map((end) => `${stem}.${end}`),
  ),
  python: ["handler/__init__.py", "handler.py"],
};

const DEFINES_HANDLE =
  /^(module\.)?exports\.handle\b|^export (const|(async )?function) handle\b|^(async )?def handle\b/m;
const INSTALL_SCRIPT = /"(preinstall|install|postinstall|prepare)"\s*:/;

/** A `handler` file comes first, in which the adapter looks for `handle`. Other code is detected as elsewhere. */
export function entrypointOf({ runtime, entrypoint }: ResourceSpec, code: Bundle): string {
  const language = languageNamed(runtime);
  if (!language) throw new TypeError(`There is no language ${runtime}.`);
  if (entrypoint) return language.entrypointOf(code, entrypoint);
  const file = HANDLER_FILES[language.name]?.find((name) => code.files.some(({ path }) => path === name));
  if (file) return DEFINES_HANDLE.test(textOf(code, file) ?? "") ? defaults.entrypoint : file;

  // An install script may write the `handler` file.
  const manifest = textOf(code, "package.json") ?? "";
  if (!INSTALL_SCRIPT.test(manifest)) return language.entrypointOf(code);
  try {
    return /\bhandler\.[cm]?js\b/.test(manifest) ? defaults.entrypoint : language.entrypointOf(code);
  } catch {
    return defaults.entrypoint;
  }
}
