import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { readDirectory } from "#bundle/index.ts";

const web = join(import.meta.dir, "..", "web");

export async function bundleConsole(outdir: string): Promise<void> {
  await Bun.build({
    entrypoints: [join(web, "main.tsx"), join(web, "index.css")],
    outdir,
    minify: true,
    splitting: true,
    define: { "process.env.NODE_ENV": '"production"', STARTER_FILES: JSON.stringify(await starterFiles()) },
    jsx: { development: false },
  });
  for (const name of ["index.html", "icon.svg"]) copyFileSync(join(web, name), join(outdir, name));
}

/** The texts of `web/starters`, by path. They are files of their own, so that the linters check them. */
async function starterFiles(): Promise<Record<string, string>> {
  const { files } = await readDirectory(join(web, "starters"));
  return Object.fromEntries(files.map(({ path, content }) => [path, Buffer.from(content).toString()]));
}
