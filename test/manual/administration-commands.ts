import { readFileSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot } from "#test/files.ts";

/** The first block of shell commands after that heading, in a page of docs/administration. */
export function commandsUnder(page: string, heading: string) {
  const text = readFileSync(join(repositoryRoot, "docs", "administration", page), "utf8");
  const commands = new RegExp(`^#+ ${heading}\\n[^]*?^\`\`\`sh\\n([^]*?)^\`\`\``, "m").exec(text)?.[1];
  if (!commands) throw new Error(`${page} has no commands under the heading "${heading}".`);
  return commands;
}

/** The page of each heading whose commands test/cluster/nodes runs. */
export const clusterPages = {
  Backup: "cluster-backup.md",
  Restoring: "cluster-backup.md",
  "Upgrading and draining": "cluster-upgrades.md",
};
