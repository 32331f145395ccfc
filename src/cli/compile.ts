import { mkdirSync } from "node:fs";
import { dirname } from "node:path";

const FLAGS = [
  "--compile",
  "--minify",
  "--bytecode",
  // Bytecode is CommonJS unless told otherwise, and that has no top-level await.
  "--format=esm",
  // Terraform checksums an installed provider on every run, so size is speed.
  "--trim",
  // Otherwise the executable reads .env, and runs bunfig.toml's preloads, from the user's directory.
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
];

export interface CompileOptions {
  /** Folders for the executable to carry. */
  assets?: string[];
  /** In place of the one in package.json. */
  version?: string;
  /** Another platform: Bun's name for it, and Bun's executable for it. */
  foreign?: { target: string; runtime: string };
}

/** Builds a standalone executable. Modules behind `import()` run only when asked for. */
export function compileExecutable(
  entry: string,
  outfile: string,
  { assets = [], version, foreign }: CompileOptions = {},
): void {
  const flags = [
    ...FLAGS,
    ...assets.map((path) => `--asset=${path}`),
    ...(version ? ["--define", `RELEASE_VERSION=${JSON.stringify(version)}`] : []),
    ...(foreign ? [`--target=${foreign.target}`, `--compile-executable-path=${foreign.runtime}`] : []),
  ];
  mkdirSync(dirname(outfile), { recursive: true });
  const build = Bun.spawnSync([process.execPath, "build", ...flags, entry, "--outfile", outfile], {
    // Bun reads the bunfig.toml of the folder that it runs in, and leaves its drafts there.
    cwd: dirname(outfile),
    stdout: "ignore",
    stderr: "pipe",
  });
  if (!build.success) throw new Error(`Cannot compile ${entry}:\n${build.stderr}`);
}
