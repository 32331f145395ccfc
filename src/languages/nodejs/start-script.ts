// Finds the file that `npm start` would run, without running anything.
import { posix } from "node:path";
import type { Bundle } from "#bundle/index.ts";
import { textOf } from "#languages/sources.ts";
import { parseJson } from "#support/json.ts";

/** The root package, or a member of its workspace. */
export interface Member {
  folder: string;
  manifest: Record<string, unknown>;
}

const RUNNERS = ["node", "nodemon", "tsx", "ts-node", "ts-node-esm", "ts-node-dev", "bun", "fastify"];
const SUBCOMMANDS = ["fastify start", "bun run", "tsx watch"];
const FLAGS_WITH_VALUES =
  /^(-[rlpaxe]|--(require|import|(experimental-)?loader|env-file|project|tsconfig|port|address|log-level|prefix|ext))$/;
const MANAGERS = ["npm", "pnpm", "yarn"];
const MEMBER_FLAGS = ["-w", "--workspace", "workspace", "--filter", "-F", "--prefix", "-C", "--dir", "--cwd"];
const DEEPEST = 5;

export function scriptOf({ manifest }: Member, name: string): string | undefined {
  const script = Object(manifest.scripts)[name];
  return typeof script === "string" ? script : undefined;
}

/** Returns `build`, or else a script such as `build:ts` that `start` runs first, as in Fastify's template. */
export function buildScriptName(member?: Member): string | undefined {
  if (!member) return undefined;
  const called = /^(?:npm run|pnpm(?: run)?|yarn(?: run)?) (build[\w:-]+) *&&/.exec(
    scriptOf(member, "start") ?? "",
  );
  return ["build", called?.[1]].find((name) => name && scriptOf(member, name));
}

/** The path is relative to the top of the code, as the script spells it, and the file need not exist. */
export function startedFile(bundle: Bundle, member: Member, name = "start", depth = 0): string | undefined {
  if (depth > DEEPEST) return undefined;
  let { folder } = member;
  let started: string | undefined;
  for (const command of scriptOf(member, name)?.split(/&&|\|\||;/) ?? []) {
    const words = wordsOf(command);
    if (words[0] === "cd") folder = posix.join(folder, words[1] ?? "");
    const call = scriptCalledBy(bundle, folder, words);
    // The last command counts. Earlier ones are preparation, such as a migration.
    started = call ? startedFile(bundle, call.member, call.name, depth + 1) : fileRunBy(folder, words);
  }
  return started;
}

function wordsOf(command: string): string[] {
  return [...command.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
}

function fileRunBy(folder: string, words: string[]): string | undefined {
  const runner = words.findIndex((word) => RUNNERS.includes(word));
  if (runner < 0) return undefined;
  const file = words
    .slice(runner + 1)
    .find(
      (word, index) =>
        !word.startsWith("-") &&
        !SUBCOMMANDS.includes(`${words[runner]} ${word}`) &&
        !FLAGS_WITH_VALUES.test(words[runner + index] ?? ""),
    );
  return file === undefined ? undefined : posix.join(folder, file);
}

function scriptCalledBy(
  bundle: Bundle,
  folder: string,
  words: string[],
): { member: Member; name: string } | undefined {
  const manager = words.findIndex((word) => MANAGERS.includes(word));
  if (manager < 0 || words.some((word) => RUNNERS.includes(word))) return undefined;
  const rest = words.slice(manager + 1).flatMap((word) => word.split("="));
  const flag = rest.findIndex((word) => MEMBER_FLAGS.includes(word));
  const wanted = flag < 0 ? "." : (rest.splice(flag, 2)[1] ?? ".");
  const member = membersOf(bundle).find(
    (each) => each.manifest.name === wanted || each.folder === posix.join(folder, wanted, "."),
  );
  const name = rest.find((word) => word !== "run" && !word.startsWith("-"));
  return member && name ? { member, name } : undefined;
}

export function membersOf(bundle: Bundle): Member[] {
  return bundle.files
    .filter(({ path }) => posix.basename(path) === "package.json" && !path.includes("node_modules/"))
    .map(({ path }) => ({ folder: posix.dirname(path), manifest: Object(parseJson(textOf(bundle, path))) }));
}
