import { mkdirSync, mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const FLAGS = [
  "--compile",
  "--minify",
  // Bytecode is CommonJS unless told otherwise, and that has no top-level await.
  "--format=esm",
  // Terraform checksums an installed provider on every run, so size is speed.
  "--trim",
  // Otherwise the executable reads .env, and runs bunfig.toml's preloads, from the user's directory.
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
];

/** Without a JIT, the checks that zod generates would be interpreted. Forbidden to, it uses its compiled ones. */
const MACHINE_CODE_FLAGS = ["--aot", "--disallow-code-generation-from-strings"];

/** Bun's compiler to machine code is experimental and does not cross-compile, so it is used where the tests run. */
const hasMachineCode = process.platform === "linux" && process.arch === "x64";

export interface CompileOptions {
  /** Folders for the executable to carry. */
  assets?: string[];
  /** In place of the one in package.json. */
  version?: string;
  /** A checkout, whose console, providers and examples it is to use. */
  checkout?: string;
  /** Another platform: Bun's name for it, and Bun's executable for it. */
  foreign?: { target: string; runtime: string };
  /** For a program that ends before a JIT pays off. It takes seconds more to build. */
  prefersMachineCode?: boolean;
}

/** Builds a standalone executable. Modules behind `import()` run only when asked for. */
export function compileExecutable(
  entry: string,
  outfile: string,
  { assets = [], version, checkout, foreign, prefersMachineCode }: CompileOptions = {},
): void {
  const defines = Object.entries({ RELEASE_VERSION: version, CHECKOUT_ROOT: checkout }).flatMap(
    ([name, value]) => (value ? ["--define", `${name}=${JSON.stringify(value)}`] : []),
  );
  const flags = [
    ...FLAGS,
    `--outfile=${outfile}`,
    ...assets.map((path) => `--asset=${path}`),
    ...(foreign ? [`--target=${foreign.target}`, `--compile-executable-path=${foreign.runtime}`] : []),
  ];
  mkdirSync(dirname(outfile), { recursive: true });
  if (prefersMachineCode && hasMachineCode && !foreign) buildMachineCode(entry, defines, flags);
  else build(dirname(outfile), entry, [...flags, ...defines, "--bytecode"]);
}

/** That compiler runs no macros, so it is given a bundle in which they have run. */
function buildMachineCode(entry: string, defines: string[], flags: string[]): void {
  using scratch = mkdtempDisposableSync(join(tmpdir(), "sless-build-"));
  build(scratch.path, entry, [...defines, "--target=bun", "--outfile=main.js"]);
  build(scratch.path, "main.js", [...flags, ...MACHINE_CODE_FLAGS]);
}

/** Bun reads the bunfig.toml of the folder that it runs in, and leaves its drafts there. */
function build(cwd: string, entry: string, flags: string[]): void {
  const bun = Bun.spawnSync([process.execPath, "build", ...flags, entry], {
    cwd,
    stdout: "ignore",
    stderr: "pipe",
  });
  if (!bun.success) throw new Error(`Cannot compile ${entry}:\n${bun.stderr}`);
}
