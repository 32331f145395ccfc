// The few things that the build asks of esbuild, which it fetches as it runs.
import { createRequire } from "node:module";
import { dirname, isAbsolute, join } from "node:path";
import { type Build, BuildFailure } from "./build.ts";
import { textIn } from "./files.ts";
import { fetchTool } from "./tools.ts";

const RELEASE = "esbuild@0.28.2";

export type Format = "esm" | "cjs";

interface Message {
  id: string;
  text: string;
  location: { file: string; line: number } | null;
}

interface Result {
  warnings: Message[];
  outputFiles: { path: string; text: string }[];
  metafile: {
    inputs: Record<string, { format?: Format }>;
    outputs: Record<string, { imports: { path: string }[] }>;
  };
}

type Resolve = (specifier: string, options: object) => Promise<{ path: string; external: boolean }>;

export interface Translation {
  code: string;
  map: string;
  /** As the source is written. A file with no import or export has none. */
  syntax?: Format;
  specifiers: string[];
  /** About tsconfig.json. */
  warnings: string[];
}

export interface Compiler {
  /** Fails with a `BuildFailure` that names the file and the line. */
  translate(source: string, format: Format, output?: string): Promise<Translation>;
  /** The real path of the file that an import means, by tsconfig.json's paths and Node's rules. */
  resolve(specifier: string, importer: string, format: Format): Promise<string | undefined>;
  stop(): Promise<void>;
}

/** TypeScript is often written with CommonJS's names, even where it has to become an ES module. */
const COMMONJS_NAMES = {
  define: { __dirname: "__sless.dirname", __filename: "__sless.filename" },
  banner: {
    js: [
      'import { createRequire as __slessRequire } from "node:module";',
      "const require = __slessRequire(import.meta.url);",
      'const __sless = { filename: require("node:url").fileURLToPath(import.meta.url) };',
      '__sless.dirname = require("node:path").dirname(__sless.filename);',
    ].join(" "),
  },
};

async function fetchEsbuild(build: Build): Promise<ReturnType<NodeJS.Require>> {
  return createRequire(join(await fetchTool(build, RELEASE), "x"))("esbuild");
}

function rethrowAsFailure(error: { errors?: Message[] }): never {
  throw error.errors ? new BuildFailure(error.errors.map(describe).join("\n")) : error;
}

/** Makes one ES module of a file and the project's files that it imports. */
export async function bundleModule(build: Build, source: string, output: string): Promise<void> {
  const esbuild = await fetchEsbuild(build);
  const options = { platform: "node", format: "esm", bundle: true, packages: "external", logLevel: "silent" };
  await esbuild
    .build({ ...options, ...COMMONJS_NAMES, entryPoints: [source], outfile: output })
    .catch(rethrowAsFailure)
    .finally(() => esbuild.stop());
}

export async function startCompiler(build: Build): Promise<Compiler> {
  const esbuild = await fetchEsbuild(build);
  const common = { absWorkingDir: build.root, platform: "node", logLevel: "silent", write: false };
  let resolve: Resolve;
  const context = await esbuild.context({
    ...common,
    bundle: true,
    // Without these, esbuild prefers what packages offer to bundlers.
    conditions: [],
    mainFields: ["main"],
    // This differs from `NODE_EXTENSIONS`: imports follow TypeScript's order, and may be JSX or JSON.
    resolveExtensions: [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json"],
    plugins: [
      {
        name: "resolver",
        setup(hooks: { resolve: Resolve }) {
          resolve = hooks.resolve;
        },
      },
    ],
  });

  return {
    async translate(source, format, output = `${source}.js`) {
      const usesNames = format === "esm" && /\b(require|__dirname|__filename)\b/.test(textIn(source));
      const result: Result = await esbuild
        .build({
          ...common,
          ...(usesNames && COMMONJS_NAMES),
          entryPoints: [source],
          outfile: output,
          allowOverwrite: true,
          format,
          target: `node${process.versions.node}`,
          keepNames: true,
          sourcemap: true,
          sourcesContent: false,
          metafile: true,
        })
        .catch(rethrowAsFailure);
      const textOf = (path: string): string =>
        result.outputFiles.find((file) => file.path === path)?.text ?? "";
      const imports = Object.values(result.metafile.outputs).flatMap((each) => each.imports);
      return {
        code: textOf(output),
        map: textOf(`${output}.map`),
        syntax: Object.values(result.metafile.inputs)[0]?.format,
        specifiers: [...new Set(imports.map(({ path }) => path))],
        warnings: result.warnings.filter(({ id }) => id === "tsconfig.json").map(describe),
      };
    },
    async resolve(specifier, importer, format) {
      const kind = format === "esm" ? "import-statement" : "require-call";
      const { path, external } = await resolve(specifier, { kind, importer, resolveDir: dirname(importer) });
      return path && !external && isAbsolute(path) ? path : undefined;
    },
    stop: () => context.dispose(),
  };
}

function describe({ location, text }: Message): string {
  return location ? `${location.file}, line ${location.line}: ${text}` : text;
}
