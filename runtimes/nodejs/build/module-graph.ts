// Follows the imports of the project's own files.
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { isJavaScript, isTypeScript } from "#runtimes/nodejs/extensions.ts";
import type { Compiler, Format } from "./esbuild.ts";
import { isInside, isInstalled } from "./files.ts";

export interface Module {
  source: string;
  syntax?: Format;
  /** The file that each specifier means, where there is one. */
  imports: Map<string, string>;
}

export function needsCompiling(path: string): boolean {
  return isTypeScript(path) || path.endsWith(".jsx");
}

export class ModuleGraph {
  readonly modules = new Map<string, Module>();
  readonly warnings = new Set<string>();

  constructor(
    private readonly compiler: Compiler,
    private readonly root: string,
  ) {}

  isOwn(path: string): boolean {
    return isInside(path, this.root) && !isInstalled(relative(this.root, path));
  }

  /** Adds a file and all that it imports. */
  async add(source: string): Promise<void> {
    if (this.modules.has(source)) return;
    const { syntax, specifiers, warnings } = await this.compiler.translate(source, "esm").catch((error) => {
      // Sloppy JavaScript is valid only as CommonJS.
      if (isJavaScript(source)) return this.compiler.translate(source, "cjs");
      throw error;
    });
    const imports = new Map<string, string>();
    this.modules.set(source, { source, syntax, imports });
    for (const warning of warnings) this.warnings.add(warning);
    for (const specifier of specifiers) {
      const target = await this.#targetOf(specifier, source, syntax === "esm" ? "esm" : "cjs");
      if (!target) continue;
      imports.set(specifier, target);
      if (this.isOwn(target) && (needsCompiling(target) || isJavaScript(target))) await this.add(target);
    }
  }

  async #targetOf(specifier: string, importer: string, format: Format): Promise<string | undefined> {
    const found = await this.compiler.resolve(specifier, importer, format);
    return found && this.isOwn(found) && needsCompiling(importer) ? sourceBeside(found) : found;
  }
}

/** To TypeScript, `./a.js` means a.ts even where an earlier compile has left an a.js. */
function sourceBeside(path: string): string {
  const source = path.replace(/js$/, "ts");
  return isJavaScript(path) ? ([source, `${source}x`].find(existsSync) ?? path) : path;
}
