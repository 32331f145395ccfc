import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { languageNamed } from "#languages/index.ts";
import { launcherFor } from "#languages/servers/launcher.ts";
import { adapterSource } from "#runtimes/nodejs/adapter/source.ts";
import { foldAdapter } from "#runtimes/python/source.macro.ts";

const runtimes = join(import.meta.dir, "..", "runtimes");

const FILES = {
  nodejs: { build: "image/build", serve: "nodejs/image/serve" },
  python: {
    build: "image/build",
    serve: "python/image/serve",
    "requirements.txt": "python/image/requirements.txt",
    "sless_image.py": "python/image/sless_image.py",
    "sless_run_once.py": "python/image/sless_run_once.py",
  },
};

/** Writes a folder for each language, which its base image has as `/opt/sless`. */
export async function assembleBaseImages(outdir: string): Promise<void> {
  for (const [language, files] of Object.entries(FILES)) {
    for (const [name, source] of Object.entries(files))
      cpSync(join(runtimes, source), join(outdir, language, name));
    for (const [name, text] of Object.entries(languageNamed(language)?.buildScript?.files ?? {}))
      await Bun.write(join(outdir, language, "build.d", name), text);
  }
  writeFileSync(join(outdir, "nodejs", "sless_adapter.mjs"), adapterSource());
  writeFileSync(join(outdir, "python", "sless_adapter.py"), foldAdapter());
  for (const language of ["nodejs", "python"] as const)
    writeFileSync(join(outdir, language, "launch.sh"), launcherFor(language));
  await Bun.build({
    entrypoints: ["server.ts", "run-once.ts"].map((name) => join(runtimes, "nodejs/image", name)),
    target: "node",
    outdir: join(outdir, "nodejs"),
    naming: "[name].mjs",
  });
}
