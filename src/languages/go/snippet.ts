// A snippet is one Go file that leaves out its package clause, or imports of the standard library.
import { posix } from "node:path";
import { blanked, declaredNames, type GoFile, PACKAGE_CLAUSE } from "./source.ts";

/** The packages that need no import, each with one of its members. */
export const IMPLIED_IMPORTS: Readonly<Record<string, string>> = {
  bufio: "NewReader",
  bytes: "NewReader",
  context: "Background",
  "crypto/hmac": "New",
  "crypto/md5": "New",
  "crypto/sha1": "New",
  "crypto/sha256": "New",
  "crypto/sha512": "New",
  "encoding/base64": "NewEncoder",
  "encoding/csv": "NewReader",
  "encoding/hex": "Encode",
  "encoding/json": "Marshal",
  "encoding/xml": "Marshal",
  errors: "New",
  fmt: "Sprint",
  html: "EscapeString",
  io: "Copy",
  "io/ioutil": "ReadAll",
  log: "Print",
  "log/slog": "New",
  maps: "Clone[map[int]int]",
  math: "Abs",
  "math/big": "NewInt",
  "math/rand": "Int",
  net: "Dial",
  "net/http": "Get",
  "net/url": "Parse",
  os: "Getenv",
  path: "Join",
  "path/filepath": "Join",
  reflect: "TypeOf",
  regexp: "Compile",
  runtime: "Version",
  slices: "Clone[[]int]",
  sort: "Sort",
  strconv: "Itoa",
  strings: "Join",
  sync: "NewCond",
  "sync/atomic": "AddInt32",
  time: "Now",
  unicode: "IsLetter",
  "unicode/utf8": "Valid",
};

/** Adds a missing clause or imports, keeping the file's name and line numbers. Returns undefined if complete. */
export function completedSnippet(file: GoFile): string | undefined {
  const missing = missingImports(file);
  if (file.packageName && missing.length === 0) return undefined;

  const clauseLength = PACKAGE_CLAUSE.exec(file.code)?.[0].length ?? 0;
  return [
    "package main",
    ...missing.map(([path]) => `import "${path}"`),
    `//line ${file.path.replace(/[\p{Cc}:]/gu, "_")}:1:1`,
    blanked(file.text.slice(0, clauseLength)) + file.text.slice(clauseLength),
    // An unused import is an error, and what looked like a package may be a variable, so each is used here.
    ...missing.map(([path, member]) => `var _ = ${posix.basename(path)}.${member}`),
    "",
  ].join("\n");
}

function missingImports(file: GoFile): [path: string, member: string][] {
  const qualifiers = new Set(file.code.match(/(?<![\w]|[^.]\.)[a-z]\w*(?=\.[A-Z])/g));
  const taken = new Set([...declaredNames(file), ...importedNames(file)]);
  return Object.entries(IMPLIED_IMPORTS).filter(([path]) => {
    const name = posix.basename(path);
    return qualifiers.has(name) && !taken.has(name);
  });
}

/** Without an alias, any word in the end of the path may be the name: `go-json` and `rand/v2` are both usual. */
function importedNames({ code, text }: GoFile): string[] {
  return [...code.matchAll(/\bimport\b\s*(?:\([^)]*\)?|.*)/g)].flatMap((declaration) =>
    [...declaration[0].matchAll(/(?:\b(?!import\b)(\w+)[ \t]*)?("[^"]*")/dg)].flatMap((spec) => {
      const [start = 0, end = 0] = spec.indices?.[2] ?? [];
      const path = text.slice(declaration.index + start + 1, declaration.index + end - 1);
      return spec[1] ?? posix.basename(path.replace(/\/v\d+$/, "")).split(/\W/);
    }),
  );
}
