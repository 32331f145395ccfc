import { basename, extname, resolve } from "node:path";
import type { Bundle } from "#bundle/index.ts";
import { LONGEST_FUNCTION_NAME } from "#fission/deploy/simple-functions.ts";
import type { LanguageName } from "#fission/languages/index.ts";
import { Problem } from "#support/problem.ts";

const signs: Record<LanguageName, { manifest?: string; extensions: string[] }> = {
  nodejs: { manifest: "package.json", extensions: [".js", ".mjs", ".cjs"] },
  python: { manifest: "requirements.txt", extensions: [".py"] },
  go: { manifest: "go.mod", extensions: [".go"] },
  php: { manifest: "composer.json", extensions: [".php"] },
  ruby: { manifest: "Gemfile", extensions: [".rb"] },
  perl: { extensions: [".pl"] },
};

/** The languages of the lists of dependencies, of the files at the top, and of all. */
function cluesIn({ files }: Bundle): [string[], string[], string[]] {
  const paths = files.map(({ path }) => path);
  const having = (test: (sign: (typeof signs)[LanguageName]) => boolean): string[] =>
    Object.entries(signs).flatMap(([name, sign]) => (test(sign) ? [name] : []));
  const writtenIn = (among: string[]): string[] =>
    having(({ extensions }) => among.some((path) => extensions.includes(extname(path))));
  return [
    having(({ manifest = "" }) => paths.includes(manifest)),
    writtenIn(paths.filter((path) => !path.includes("/"))),
    writtenIn(paths),
  ];
}

/** By the first clue that points one way. It never guesses. */
export function languageOf(code: Bundle): string {
  const clues = cluesIn(code);
  const [language] = clues.find((found) => found.length === 1) ?? [];
  if (language) return language;
  const candidates = clues.find((found) => found.length > 0);
  const doubt = candidates
    ? `The code could be ${candidates.join(" or ")}`
    : "No file is in a language that sless knows";
  throw new Problem("bad_request", `${doubt}. Name it with --language.`);
}

/** Whether the code points to other languages only. What is at its top outweighs a script further down. */
export function isForeignTo(language: string, code: Bundle): boolean {
  const [listed, atTop, anywhere] = cluesIn(code);
  const found = listed.length + atTop.length > 0 ? [...listed, ...atTop] : anywhere;
  return found.length > 0 && !found.includes(language);
}

/** The directory's own name, as near as a function's name can come to it. */
export function nameOf(directory: string): string {
  const words = basename(resolve(directory))
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
  const name = words.slice(0, LONGEST_FUNCTION_NAME).replace(/^-|-$/g, "");
  if (!name)
    throw new Problem(
      "bad_request",
      "The directory's name will not do for a function. Give one with --name.",
    );
  return name;
}
