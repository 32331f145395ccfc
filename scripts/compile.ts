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

/** Builds a standalone executable for this platform. Modules behind `import()` run only when asked for. */
export async function compileExecutable(
  entry: string,
  outfile: string,
  assets: string[] = [],
): Promise<void> {
  const embedded = assets.flatMap((path) => ["--asset", path]);
  const build = Bun.spawn([process.execPath, "build", ...FLAGS, ...embedded, entry, "--outfile", outfile], {
    stdout: "ignore",
    stderr: "pipe",
  });
  const [status, complaints] = await Promise.all([build.exited, build.stderr.text()]);
  if (status !== 0) throw new Error(`Cannot compile ${entry}:\n${complaints}`);
}
