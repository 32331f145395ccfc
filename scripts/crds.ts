// Writes the chart's CRDs from the objects' schemas.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { slessDefinitions } from "#controller/definitions.ts";

export const crdDirectory = join(import.meta.dir, "..", "deploy", "helm", "sless", "crds");

const HEADER = "# Generated from src/controller/objects.ts by `npm run generate:crds`.";

/** By file name. */
export function crdFiles(): Record<string, string> {
  return Object.fromEntries(
    slessDefinitions().map((definition) => {
      // Through JSON, since YAML would write a part that occurs twice as an alias.
      const yaml = Bun.YAML.stringify(JSON.parse(JSON.stringify(definition)), null, 2);
      return [`${definition.metadata.name}.yaml`, `${HEADER}\n${yaml.replace(/ +$/gm, "").trimEnd()}\n`];
    }),
  );
}

if (import.meta.main) {
  rmSync(crdDirectory, { recursive: true, force: true });
  for (const [name, text] of Object.entries(crdFiles())) await Bun.write(join(crdDirectory, name), text);
}
