// The hand-written pages that have generated sections. Each section lies between `<!-- generated: NAME … -->` and
// `<!-- end generated -->`. biome.json ignores these pages, because the formatter would pad their tables.
import { join } from "node:path";
import { consoleOperations, v1Operations } from "./api-operations.ts";
import { cliCommands } from "./cli-commands.ts";
import { functionSettings } from "./function-settings.ts";
import { serverSettings } from "./server-settings.ts";

export const docsDirectory = join(import.meta.dir, "..", "..", "docs");

interface Generator {
  /** Where to make a change, for the reader of the page's source. */
  source: string;
  /** The Markdown of each section, by its name. */
  sections(): Promise<Record<string, string>> | Record<string, string>;
}

const generators: Record<string, Generator> = {
  "administration/settings.md": { source: "src/app/settings-reference.ts", sections: serverSettings },
  "reference/cli.md": { source: "src/cli/program.ts", sections: cliCommands },
  "reference/console-api.md": { source: "the routes in src/api", sections: consoleOperations },
  "reference/function-settings.md": { source: "src/functions/settings.ts", sections: functionSettings },
  "reference/sless-api.md": { source: "the routes in src/api/v1", sections: v1Operations },
};

export const pagesWithSections: string[] = Object.keys(generators);

/** The page as it should be, with its hand-written text unchanged. */
export async function regenerated(page: string): Promise<string> {
  const { source, sections } = generators[page] as Generator;
  let text = await Bun.file(join(docsDirectory, page)).text();
  for (const [name, markdown] of Object.entries(await sections())) {
    const [start, end] = [`<!-- generated: ${name} `, "<!-- end generated -->"];
    const old = new RegExp(`${start}.*?${end}`, "s");
    if (!old.test(text)) throw new Error(`docs/${page} needs the lines "${start}-->" and "${end}".`);
    text = text.replace(old, () => `${start}(\`npm run docs\`, from ${source}) -->\n\n${markdown}\n\n${end}`);
  }
  return text;
}
