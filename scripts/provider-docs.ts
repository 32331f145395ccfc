// Writes each provider's reference from its schemas, and that of a function's settings from their table.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { documentedProviders, pagesOf, providerDocsDirectory } from "./docs/provider-pages.ts";
import { settingsPage, settingsPagePath } from "./docs/settings-page.ts";

await Bun.write(settingsPagePath, settingsPage());

for (const [name, provider] of Object.entries(documentedProviders)) {
  const pages = Object.entries(pagesOf(name, provider));
  const folder = join(providerDocsDirectory, name);
  rmSync(folder, { recursive: true, force: true });
  for (const [path, text] of pages) await Bun.write(join(folder, path), text);
  console.error(`Wrote ${pages.length} pages to docs/providers/${name}`);
}
