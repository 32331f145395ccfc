import { cpSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type LanguageName, languages } from "#languages/index.ts";
import { launcherFor } from "#languages/servers/launcher.ts";

const runtimes = join(import.meta.dir, "..", "runtimes");

/** What a base image has of its language's folder in `runtimes/`. */
const FILES: Record<LanguageName, string[]> = {
  nodejs: [],
  python: ["image/requirements.txt", "image/sless_image.py", "image/sless_run_once.py"],
  go: ["image/build.sh"],
  php: ["image/php.ini", "server"],
  ruby: ["server"],
  perl: ["server.pl"],
};

/** Writes a folder for each language, which its base image has as `/opt/sless`. The Dockerfiles add `host`. */
export async function assembleBaseImages(outdir: string): Promise<void> {
  for (const { name } of languages) {
    const own = ["image/language.sh", ...FILES[name]].map((path) => `${name}/${path}`);
    for (const path of ["image/build-layer", "image/serve", ...own])
      cpSync(join(runtimes, path), join(outdir, name, basename(path)), { recursive: true });
    writeFileSync(join(outdir, name, "launch.sh"), launcherFor(name));
  }
  await Bun.build({
    entrypoints: ["server.ts", "run-once.ts"].map((name) => join(runtimes, "nodejs/image", name)),
    target: "node",
    outdir: join(outdir, "nodejs"),
    naming: "[name].mjs",
  });
}
