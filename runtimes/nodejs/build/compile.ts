// Compiles each TypeScript file to a JavaScript file beside it, and spells its imports as Node needs them.
import { existsSync, writeFileSync } from "node:fs";
import { extname, join, relative } from "node:path";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import { isJavaScript, isTypeScript } from "#runtimes/nodejs/extensions.ts";
import { type Build, BuildFailure } from "./build.ts";
import { type Compiler, type Format, startCompiler } from "./esbuild.ts";
import { entriesUnder, packageTypeOf, specifierOf, textIn, urlPathOf } from "./files.ts";
import { type Module, ModuleGraph, needsCompiling } from "./module-graph.ts";

/** esbuild prints every import in one of these ways. */
const IMPORT =
  /(\bfrom |\bimport |\b(?:import|require|require\.resolve)\(\s*)("(?:[^"\\\n]|\\.)*")( with\b| assert\b|,\s*\{)?/g;

const ONLY_IN_MODULES = /\bimport\.meta\b|\b(const|let) __(dir|file)name\b/;

/** Answers with the output of each source file. */
export async function compile(build: Build, entry: string): Promise<Record<string, string>> {
  build.log(`Compiling ${entry} and what it imports.`);
  const compiler = await startCompiler(build);
  try {
    return await new Compilation(build, compiler).run(join(build.root, entry));
  } finally {
    await compiler.stop();
  }
}

interface Output {
  path: string;
  format: Format;
}

class Compilation {
  readonly #graph: ModuleGraph;
  readonly #outputs = new Map<string, Output>();

  constructor(
    private readonly build: Build,
    private readonly compiler: Compiler,
  ) {
    this.#graph = new ModuleGraph(compiler, build.root);
  }

  async run(entry: string): Promise<Record<string, string>> {
    const { root } = this.build;
    const { modules, warnings } = this.#graph;
    await this.#graph.add(entry);
    for (const warning of warnings) this.build.warn(warning);
    const imported = [...modules.values()].filter((module) => this.#isCompiled(module));
    // One format for all keeps a default import the same from every file.
    const prefersEsm = (await Promise.all(imported.map((module) => this.#needsEsm(module)))).includes(true);
    for (const module of imported) this.#outputs.set(module.source, await this.#outputOf(module, prefersEsm));

    await this.#addTheRest();
    for (const module of [...modules.values()].filter(({ source }) => needsCompiling(source))) {
      const output = this.#outputs.get(module.source) ?? (await this.#outputOf(module, prefersEsm));
      if (!existsSync(output.path)) this.#outputs.set(module.source, output);
    }
    // JavaScript is replaced where it is, so nothing is written before all is read.
    const files = (await Promise.all([...modules.values()].map((module) => this.#filesOf(module)))).flat();
    for (const [path, text] of files) writeFileSync(path, text);
    return Object.fromEntries(
      [...this.#outputs].map(([source, { path }]) => [relative(root, source), relative(root, path)]),
    );
  }

  /** Code may load a file by a computed name. It may also never load it, so a fault here is only a warning. */
  async #addTheRest(): Promise<void> {
    const isSkipped = (name: string): boolean =>
      name === "node_modules" || name === BUILD_FOLDER || name.startsWith(".");
    for (const { path, entry } of entriesUnder(this.build.root, isSkipped)) {
      if (!entry.isFile() || !isTypeScript(path)) continue;
      await this.#graph.add(path).catch((error) => {
        if (!(error instanceof BuildFailure)) throw error;
        this.build.warn(`A file that the entry file does not import was not compiled. ${error.message}`);
      });
    }
  }

  /** JavaScript is left alone where Node can load it as it is. */
  #isCompiled({ source, syntax, imports }: Module): boolean {
    if (needsCompiling(source)) return true;
    const isMisread = syntax === "esm" && extname(source) === ".js" && !this.#isInModulePackage(source);
    return (
      isMisread ||
      [...imports].some(
        ([specifier, target]) =>
          needsCompiling(target) ||
          (syntax === "esm" &&
            specifier.startsWith(".") &&
            !target.endsWith(specifier.replace(/^[./]+/, ""))),
      )
    );
  }

  async #needsEsm({ source, syntax, imports }: Module): Promise<boolean> {
    if (syntax === "cjs" || /\.c[jt]s$/.test(source)) return false;
    if (/\.m[jt]s$/.test(source) || this.#isInModulePackage(source) || ONLY_IN_MODULES.test(textIn(source)))
      return true;
    // Some packages can only be imported, and only a module can await at its top level.
    for (const specifier of imports.keys())
      if (!(await this.compiler.resolve(specifier, source, "cjs"))) return true;
    return this.compiler.translate(source, "cjs").then(
      () => false,
      () => true,
    );
  }

  #isInModulePackage(source: string): boolean {
    return packageTypeOf(source, this.build.root) === "module";
  }

  async #outputOf(module: Module, prefersEsm: boolean): Promise<Output> {
    const { source, syntax } = module;
    const isEsm =
      (prefersEsm && syntax === "esm" && !source.endsWith(".cts")) || (await this.#needsEsm(module));
    const isUsual = isEsm === this.#isInModulePackage(source) && !/\.[cm][jt]s$/.test(source);
    const unusual = isEsm ? ".mjs" : ".cjs";
    return { path: source.replace(/\.\w+$/, isUsual ? ".js" : unusual), format: isEsm ? "esm" : "cjs" };
  }

  async #filesOf({ source, imports }: Module): Promise<[path: string, text: string][]> {
    const output = this.#outputs.get(source);
    if (!output) return [];
    const { code, map } = await this.compiler.translate(source, output.format, output.path);
    const data = new Set<string>();
    const linked = code.replace(IMPORT, (whole, before: string, literal: string, attributes = "") => {
      const [specifier, target] = [...imports].find(([each]) => JSON.stringify(each) === literal) ?? [];
      if (!specifier || !target) return whole;
      const pointedAt = (path: string): string =>
        importOf(before, specifierOf(output.path, path)) + attributes;
      const isImport = !before.startsWith("require");
      // Node imports JSON only with an attribute, and then gives it no named exports.
      if (isImport && target.endsWith(".json") && !attributes) {
        data.add(target);
        return pointedAt(`${target}.mjs`);
      }
      const isRespelled = this.#graph.isOwn(target) || (isImport && isCompleted(specifier, target));
      return isRespelled ? pointedAt(this.#outputs.get(target)?.path ?? target) : whole;
    });

    const files: [string, string][] = [
      [output.path, linked],
      [`${output.path}.map`, map],
    ];
    for (const path of data) {
      const translated = await this.compiler.translate(path, "esm", `${path}.mjs`);
      files.push([`${path}.mjs`, translated.code], [`${path}.mjs.map`, translated.map]);
    }
    return files;
  }
}

/** `import` takes a URL, and `require` a path. */
function importOf(before: string, path: string): string {
  return before + JSON.stringify(before.startsWith("require") ? path : urlPathOf(path));
}

/** Whether a path into a package, such as `lodash/get`, lacks an ending that only `require` would add. */
function isCompleted(specifier: string, target: string): boolean {
  const isDeep = /^(@[^/]+\/)?[^@/]+\/./.test(specifier);
  return (
    isDeep &&
    isJavaScript(target) &&
    [".js", "/index.js"].some((end) => target.endsWith(`/node_modules/${specifier}${end}`))
  );
}
