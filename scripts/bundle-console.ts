import { copyFileSync } from "node:fs";
import { join } from "node:path";

const web = join(import.meta.dir, "..", "web");

export async function bundleConsole(outdir: string): Promise<void> {
  await Bun.build({
    entrypoints: [join(web, "main.tsx"), join(web, "index.css")],
    outdir,
    minify: true,
    splitting: true,
    define: { "process.env.NODE_ENV": '"production"' },
    jsx: { development: false },
  });
  for (const name of ["index.html", "icon.svg"]) copyFileSync(join(web, name), join(outdir, name));
}
