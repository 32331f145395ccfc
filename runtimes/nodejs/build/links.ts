// An archive keeps no links, so each is replaced by files that behave as it did.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, extname, join, relative } from "node:path";
import { compileFunction } from "node:vm";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import { isJavaScript, isTypeScript } from "#runtimes/nodejs/extensions.ts";
import type { Build } from "./build.ts";
import {
  entriesUnder,
  isInside,
  isInstalled,
  packageTypeOf,
  remove,
  specifierOf,
  textIn,
  urlPathOf,
} from "./files.ts";

const DEFAULT_EXPORT = /^export (default\b|\{[^}]*\bas default\b)/m;

export function replaceLinks(build: Build, compiled: Record<string, string>): void {
  const { root } = build;
  const links = [...entriesUnder(root)]
    .filter(({ entry }) => entry.isSymbolicLink())
    .map(({ path }) => ({ path, target: existsSync(path) ? realpathSync(path) : "" }));
  const ofKind = (kind: ReturnType<typeof kindOf>): Link[] =>
    links.filter((link) => kindOf(link, root) === kind);
  const [lost, programs, packages, others] = [
    ofKind("lost"),
    ofKind("program"),
    ofKind("package"),
    ofKind("other"),
  ];

  remove(...[...lost, ...packages].map(({ path }) => path));
  for (const { path } of lost.filter((link) => !isProgram(link)))
    build.warn(`${relative(root, path)} was left out, since it is a link to nothing inside the code.`);
  for (const link of programs) writeLauncher(link);
  for (const link of packages) writeForwarders(link, root, compiled);
  for (const link of others) copyTarget(link);
}

function kindOf(link: Link, root: string): "lost" | "program" | "package" | "other" {
  if (!isInside(link.target, root)) return "lost";
  if (isProgram(link)) return "program";
  return isInstalled(relative(root, link.path)) && statSync(link.target).isDirectory() ? "package" : "other";
}

function isProgram({ path }: Link): boolean {
  return basename(dirname(path)) === ".bin";
}

interface Link {
  path: string;
  target: string;
}

function writeLauncher({ path, target }: Link): void {
  const quoted = relative(dirname(path), target).replaceAll("'", "'\\''");
  remove(path);
  writeFileSync(path, `#!/bin/sh\nexec "$(dirname "$0")"/'${quoted}' "$@"\n`, { mode: 0o755 });
}

/** Leaves out the links that lead back to a folder above. */
function copyTarget({ path, target }: Link, above: string[] = []): void {
  remove(path);
  if (!statSync(target).isDirectory()) {
    copyFileSync(target, path);
    return;
  }
  if (above.includes(target) || isInside(path, target)) return;
  mkdirSync(path);
  for (const name of readdirSync(target))
    copyTarget({ path: join(path, name), target: realpathSync(join(target, name)) }, [...above, target]);
}

/**
 * A copy of a workspace member would be a second instance of each module, and would miss the files around the
 * member. So each of its modules gets a file that exports the real one, and only its other files are copied.
 */
function writeForwarders({ path, target }: Link, root: string, compiled: Record<string, string>): void {
  const isSkipped = (name: string): boolean => name === "node_modules" || name === BUILD_FOLDER;
  for (const { path: real, entry } of [...entriesUnder(target, isSkipped)]) {
    if (entry.isDirectory() || isTypeScript(real) || !statSync(real).isFile()) continue;
    const copy = join(path, relative(target, real));
    mkdirSync(dirname(copy), { recursive: true });
    if (isJavaScript(real)) writeFileSync(copy, forwarder(copy, real, root));
    else if (entry.name === "package.json") writeFileSync(copy, withCompiledTargets(real, root, compiled));
    else copyFileSync(real, copy);
  }
}

/** It leaves the cache while it loads, or a member in a cycle would get its exports before they are set. */
function commonJsForwarder(specifier: string): string {
  return `delete require.cache[__filename];
module.exports = require(${JSON.stringify(specifier)});
require.cache[__filename] = module;
`;
}

/** Only a default export that is passed on by name can be read late, as a cycle needs. */
function moduleForwarder(specifier: string, source: string): string {
  const url = JSON.stringify(urlPathOf(specifier));
  const passed = DEFAULT_EXPORT.test(source)
    ? `export { default } from ${url};`
    : `import * as real from ${url};\nexport default real.default;`;
  return `export * from ${url};\n${passed}\n`;
}

function forwarder(path: string, real: string, root: string): string {
  const specifier = specifierOf(path, real);
  return isModule(real, root) ? moduleForwarder(specifier, textIn(real)) : commonJsForwarder(specifier);
}

function isModule(file: string, root: string): boolean {
  if (extname(file) !== ".js") return extname(file) === ".mjs";
  const type = packageTypeOf(file, root);
  if (type !== undefined) return type === "module";
  try {
    compileFunction(textIn(file).replace(/^#!.*/, ""));
    return false;
  } catch {
    return true;
  }
}

/** Points `main` and `exports` at the JavaScript that was made of their TypeScript. */
function withCompiledTargets(manifest: string, root: string, compiled: Record<string, string>): string {
  const folder = relative(root, dirname(manifest));
  return textIn(manifest).replace(/"([^"]+)(\.[cm]?tsx?)"/g, (whole, stem: string, extension: string) => {
    const [start = "", end = ""] = join(folder, stem + extension).split("*");
    const source = Object.keys(compiled).find((name) =>
      stem.includes("*") ? name.startsWith(start) && name.endsWith(end) : name === start,
    );
    return source ? `"${stem}${extname(compiled[source] ?? "")}"` : whole;
  });
}
