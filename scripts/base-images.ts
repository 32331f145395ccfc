import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { adapterSource } from "#runtimes/nodejs/adapter/source.ts";

const runtimes = join(import.meta.dir, "..", "runtimes");

const FILES = {
  nodejs: { build: "image/build", serve: "nodejs/image/serve", install: "nodejs/image/install" },
  python: {
    build: "image/build",
    serve: "python/image/serve",
    install: "python/image/install",
    "requirements.txt": "python/image/requirements.txt",
    "sless_image.py": "python/image/sless_image.py",
    "sless_wsgi.py": "python/server/sless_wsgi.py",
    "sless_adapter.py": "python/adapter.py",
  },
};

/** Writes a folder for each language, which its base image has as `/opt/sless`. */
export async function assembleBaseImages(outdir: string): Promise<void> {
  for (const [language, files] of Object.entries(FILES)) {
    for (const [name, source] of Object.entries(files))
      cpSync(join(runtimes, source), join(outdir, language, name));
  }
  writeFileSync(join(outdir, "nodejs", "sless_adapter.mjs"), adapterSource());
  await Bun.build({
    entrypoints: [join(runtimes, "nodejs/image/server.ts")],
    target: "node",
    outdir: join(outdir, "nodejs"),
    naming: "server.mjs",
  });
}
