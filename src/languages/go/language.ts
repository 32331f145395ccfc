import type { Bundle } from "#bundle/index.ts";
import type { Language } from "#languages/language.ts";
import { malformed, onlyOne } from "#languages/sources.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { adapt, withoutAdapter } from "./adapter.ts";
import { declaredNames, folderOf, type GoFile, goFilesOf, handlerNames } from "./source.ts";

const USUAL_NAME = "Handler";

export const go: Language = {
  name: "go",
  aliases: [],
  markers: { manifests: ["go.mod"], extensions: [".go"] },
  image: "ghcr.io/fission/go-env:1.34.0",
  builderImage: "ghcr.io/fission/go-builder:1.34.0",
  buildCommand: "build",
  environmentVersion: 3,
  // Go is always built, but this is also called for code whose language is unknown.
  needsBuild: (bundle) => bundle.files.some(({ path }) => path.endsWith(".go")),
  entrypointOf: (bundle, given) => locate(bundle, given).name,
  sourceFile: (given, bundle) => (bundle ? locate(bundle, given).path : "main.go"),
  adapt,
  withoutAdapter,
};

/** The entrypoint is a name in package main. A build cannot generate it, so it must exist. */
function locate(bundle: Bundle, given?: string): { name: string; path: string } {
  const name = given ? checkedName(given) : undefined;
  const files = mainPackageOf(bundle);
  const handlers = files.flatMap(handlerNames);
  for (const wanted of name ? [name] : [USUAL_NAME, onlyOne(handlers) ?? USUAL_NAME]) {
    const file = files.find((each) => declaredNames(each).includes(wanted));
    if (file) return { name: wanted, path: file.path };
  }
  const advice =
    handlers.length > 0
      ? say("go_choose_handler", { handlers: handlers.join(", ") })
      : say("go_write_handler", { name: name ?? USUAL_NAME });
  const isProgram = files.some((file) => declaredNames(file).includes("main"));
  const other = isProgram ? `\n${say("go_maybe_server")}` : "";
  throw new Problem("invalid", say("go_function_missing", { name: name ?? USUAL_NAME, advice }) + other);
}

function checkedName(given: string): string {
  const name = /^(?:main\.)?([\p{L}_][\p{L}\p{Nd}_]*)$/u.exec(given)?.[1];
  if (name) return name;
  throw malformed(given, say("wanted_go_function"), USUAL_NAME);
}

function mainPackageOf(bundle: Bundle): GoFile[] {
  const files = goFilesOf(bundle).filter((file) => folderOf(file) === ".");
  if (files.length === 0) {
    throw new Problem("invalid", coded("go_files_missing"));
  }
  const misplaced = files.find(({ packageName = "main" }) => packageName !== "main");
  if (!misplaced) return files;
  throw new Problem(
    "invalid",
    coded("go_wrong_package", { path: misplaced.path, name: misplaced.packageName }),
  );
}
