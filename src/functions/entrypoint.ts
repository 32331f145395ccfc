import { type Bundle, task } from "#bundle/index.ts";
import { type Language, requireLanguage } from "#languages/index.ts";
import { textOf } from "#languages/sources.ts";
import { EVENT_ENTRYPOINT } from "./settings.ts";
import type { FunctionSpec } from "./spec.ts";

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

/** Under the event convention a `handler` file comes first, in which the adapter looks for `handle`.  */
export function entrypointOf(
  language: Language,
  code: Bundle,
  { entrypoint, convention }: Pick<FunctionSpec, "entrypoint" | "convention">,
): string {
  if (entrypoint || language.runsServers || convention !== "event")
    return language.entrypointOf(code, entrypoint);
  const file = HANDLER_FILES[language.name]?.find((name) => code.files.some(({ path }) => path === name));
  if (file) return DEFINES_HANDLE.test(textOf(code, file) ?? "") ? EVENT_ENTRYPOINT : file;

  // An install script may write the `handler` file.
  const manifest = textOf(code, "package.json") ?? "";
  if (!INSTALL_SCRIPT.test(manifest)) return language.entrypointOf(code);
  try {
    return /\bhandler\.[cm]?js\b/.test(manifest) ? EVENT_ENTRYPOINT : language.entrypointOf(code);
  } catch {
    return EVENT_ENTRYPOINT;
  }
}

export const findEntrypoint = task("findEntrypoint", (code: Bundle, settings: FunctionSpec) =>
  entrypointOf(requireLanguage(settings), code, settings),
);
