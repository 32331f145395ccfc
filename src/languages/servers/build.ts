// How the code of a server is built.

import type { Bundle } from "#bundle/index.ts";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import type { BuildPlan, BuildScript } from "#languages/build-plan.ts";
import { folderOf, goFilesOf } from "#languages/go/source.ts";
import type { Language, LanguageName } from "#languages/language.ts";
import { hasFile, onlyOne } from "#languages/sources.ts";
import script from "#runtimes/launcher/build.sh" with { type: "text" };
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { shellAssignments, shellWord } from "#support/quoting.ts";

const INSTALL: Partial<Record<LanguageName, (code: Bundle) => string>> = {
  go(code) {
    if (hasFile(code, "vendor/modules.txt")) return "";
    if (hasFile(code, "go.sum") || hasFile(code, "go.work")) return "go mod download";
    return "{ [ -f go.mod ] || go mod init server; } && go mod tidy";
  },
  php: () => "composer install --no-interaction --no-dev",
  ruby: () => "bundle install",
};

export function serverBuildOf(language: Language): BuildScript | undefined {
  const { buildScript: own, name } = language;
  if (own) return { ...own, plan: (code, request) => own.plan(code, { ...request, isServer: true }) };
  const installOf = INSTALL[name];
  if (!installOf) return undefined;
  return {
    files: { "build.sh": script },
    command: `sh ${BUILD_FOLDER}/build.sh`,
    hasNoVariables: true,
    plan(code, { command = name === "go" ? goBuildOf(code) : "" }): BuildPlan {
      // A Go executable that comes ready needs none of its modules.
      const install = language.needsBuild(code) && (name !== "go" || command) ? installOf(code) : "";
      return {
        order:
          install || command ? { steps: shellAssignments({ install, build_command: command }) } : undefined,
        report: { format: 1, warnings: [] },
      };
    },
  };
}

function goBuildOf(code: Bundle): string {
  const files = goFilesOf(code);
  if (files.length === 0) return "";
  const folders = [...new Set(files.filter(({ packageName }) => packageName === "main").map(folderOf))];
  const folder = folders.includes(".") ? "." : onlyOne(folders);
  if (!folder) {
    const found =
      folders.length > 0 ? say("go_several_mains", { folders: folders.join(", ") }) : say("go_no_main");
    throw new Problem("invalid", coded("go_main_unclear", { found }));
  }
  if (code.files.some(({ path }) => path.startsWith("server/"))) {
    throw new Problem("invalid", coded("go_server_name_taken"));
  }
  return `go build -o server ${folder === "." ? "." : shellWord(`./${folder}`)}`;
}
