// Parses just enough Go to find a handler. Reporting errors is left to the compiler.
import { posix } from "node:path";
import type { Bundle } from "#bundle/index.ts";
import { textOf } from "#languages/sources.ts";

export interface GoFile {
  path: string;
  text: string;
  /** The text with comments and string contents replaced by spaces, so that offsets are unchanged. */
  code: string;
  packageName: string | undefined;
}

const COMMENT_OR_LITERAL =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|`[^`]*`?/g;
const NOT_COMPILED = /(^|\/)([._]|testdata\/)|^vendor\/|_test\.go$/;
const NAME = /[\p{L}_][\p{L}\p{N}_]*/uy;

export const PACKAGE_CLAUSE = /^\s*package\s+([\p{L}\p{N}_]+)[ \t]*;?/u;

/** The files that a build of the module may compile. */
export function goFilesOf(bundle: Pick<Bundle, "files">): GoFile[] {
  return bundle.files
    .filter(({ path }) => path.endsWith(".go") && !NOT_COMPILED.test(path))
    .map(({ path, content }) => readGoFile(path, new TextDecoder().decode(content)))
    .filter(({ text }) => !/^\/\/go:build ignore\b/m.test(text));
}

function readGoFile(path: string, text: string): GoFile {
  const code = text.replace(COMMENT_OR_LITERAL, (token) =>
    token.startsWith("/") ? blanked(token) : token.replace(/[^"\n]/g, " "),
  );
  return { path, text, code, packageName: PACKAGE_CLAUSE.exec(code)?.[1] };
}

export function blanked(text: string): string {
  return text.replace(/[^\n]/g, " ");
}

export function folderOf({ path }: GoFile): string {
  return posix.dirname(path);
}

/** Returns the top-level names, except methods. */
export function declaredNames({ code }: GoFile): string[] {
  const single = code.matchAll(/(?:^[ \t]*func|^(?:var|const|type)|;[ \t]*func)[ \t]+/gm);
  const starts = [...single].map((match) => match.index + match[0].length);
  for (const group of code.matchAll(/^(?:var|const|type) ?\([\s\S]*?(?:^\)|(?![\s\S]))/gm)) {
    const indent = /\n([ \t]+)\S/.exec(group[0])?.[1] ?? "";
    for (const line of group[0].matchAll(new RegExp(`\n${indent}`, "g"))) {
      starts.push(group.index + line.index + line[0].length);
    }
  }
  return starts.flatMap((start) => {
    NAME.lastIndex = start;
    return NAME.exec(code)?.[0] ?? [];
  });
}

/** The exported functions that take a response writer and a request, and return nothing. */
export function handlerNames({ code }: GoFile): string[] {
  const functions = code.matchAll(/\bfunc[ \t]+(\p{Lu}[\p{L}\p{N}_]*)[ \t]*\(([^()]*)\)[ \t]*\{/gu);
  return [...functions].flatMap(([, name = "", parameters = ""]) =>
    parameters.includes(".ResponseWriter") && parameters.includes(".Request") ? [name] : [],
  );
}

/** The argument of a directive in go.mod, such as `module` or `go`. */
export function moduleDirective(bundle: Bundle, name: string): string | undefined {
  return new RegExp(`^[ \\t]*${name}[ \\t]+"?([\\w.~/-]+)`, "m").exec(textOf(bundle, "go.mod") ?? "")?.[1];
}
