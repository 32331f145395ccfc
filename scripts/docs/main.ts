// Writes everything in the manual that is generated: the providers' pages, and sections of the reference.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { documentedProviders, pagesOf, providerDocsDirectory } from "./provider-pages.ts";
import { docsDirectory, pagesWithSections, regenerated } from "./sections.ts";

for (const page of pagesWithSections) {
  await Bun.write(join(docsDirectory, page), await regenerated(page));
  console.error(`Wrote the generated sections of docs/${page}`);
}

for (const [name, provider] of Object.entries(documentedProviders)) {
  const pages = Object.entries(pagesOf(name, provider));
  const folder = join(providerDocsDirectory, name);
  rmSync(folder, { recursive: true, force: true });
  for (const [path, text] of pages) await Bun.write(join(folder, path), text);
  console.error(`Wrote ${pages.length} pages to docs/providers/${name}`);
}
