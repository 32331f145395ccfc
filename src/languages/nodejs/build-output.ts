// Tells whether a file that is present was written by a `build` script, without running the script.
import { posix } from "node:path";
import type { Bundle } from "#bundle/index.ts";
import { hasFile, textOf } from "#languages/sources.ts";
import { isJavaScript, TYPESCRIPT_EXTENSIONS } from "#runtimes/nodejs/extensions.ts";
import { type Member, scriptOf } from "./start-script.ts";

const OUTPUT_FOLDER = /(^|\/)\.?(dist|build|out|output|compiled|next)\//;
const TSCONFIG_OUTPUT = /^(?:(?!\/\/|\/\*).)*"out(?:Dir|File)"\s*:\s*"([^"]+)"/gm;
const COMMAND_OUTPUT =
  /(?:\s(?:-[od]|--(?:out-?(?:dir|file)|output(?:-path)?|file|dir))[= ]+|>\s*|\b(?:cp|mv) +(?:-\w+ +){0,4}\S{1,255} +)["']?([^\s"';&|]+)/gi;

export function isOutputOf(bundle: Bundle, member: Member, path: string): boolean {
  if (!isJavaScript(path)) return false;
  const inMember = posix.relative(member.folder, path);
  const text = (name: string): string => textOf(bundle, posix.join(member.folder, name)) ?? "";
  const outputs = [
    ...["tsconfig.json", "tsconfig.build.json"].flatMap((name) => [...text(name).matchAll(TSCONFIG_OUTPUT)]),
    ...buildCommandsOf(member).matchAll(COMMAND_OUTPUT),
  ].map(([, output = ""]) => posix.join(output, "."));
  const inSrc = posix.join(member.folder, "src", inMember.replace(/^[^/]+\//, ""));
  return (
    OUTPUT_FOLDER.test(inMember) ||
    outputs.some((output) => `${inMember}/`.startsWith(`${output}/`)) ||
    isIgnored(inMember, text(".gitignore")) ||
    /^\/\/# sourceMappingURL=/m.test(text(inMember)) ||
    [path, inSrc].some((each) => typeScriptBeside(bundle, each) !== undefined) ||
    (inMember.startsWith("lib/") && hasFile(bundle, inSrc))
  );
}

/** Reads only plain names and `*.js`, since matching an owner's patterns can take very long. */
function isIgnored(path: string, gitignore: string): boolean {
  const lines = new Set(gitignore.split("\n").map((line) => line.trim().replace(/^\/|\/\*{0,2}$/g, "")));
  const names = [path, path.split("/", 1)[0] ?? "", `*${posix.extname(path)}`];
  return (
    names.some((name) => lines.has(name)) &&
    ![...lines].some((line) => line.startsWith("!") && line.endsWith(posix.basename(path)))
  );
}

export function typeScriptBeside(bundle: Bundle, path: string): string | undefined {
  const stem = path.replace(/\.[cm]?js$/, "");
  return TYPESCRIPT_EXTENSIONS.map((extension) => stem + extension).find((name) => hasFile(bundle, name));
}

/** The `build` script, with those that run around it and those that it names. */
function buildCommandsOf(member: Member): string {
  const named = scriptOf(member, "build")?.split(/[^\w:.-]+/) ?? [];
  return ["prebuild", "build", "postbuild", ...named].map((name) => scriptOf(member, name) ?? "").join("\n");
}
