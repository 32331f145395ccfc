import { join } from "node:path";
import type { BUILD_REPORT, BuildReport } from "#languages/adapter.ts";
import { buildFolder, isFile, root, shown, textOf } from "./own-files.ts";

const reportFile: typeof BUILD_REPORT = "report.json";

let report: Partial<BuildReport> | undefined;

/** It is empty for code that was not built. */
export function buildReport(): Partial<BuildReport> {
  const file = join(root, buildFolder, reportFile);
  report ??= isFile(file) ? (JSON.parse(textOf(file)) as BuildReport) : {};
  return report;
}

export function compiledFrom(source: string): string | undefined {
  const compiled = buildReport().compiled?.[shown(source)];
  return typeof compiled === "string" ? join(root, compiled) : undefined;
}

/** The file that the user wrote, given one that Node ran. */
export function sourceOfCompiled(file: string): string {
  const [source] =
    Object.entries(buildReport().compiled ?? {}).find(([, made]) => made === shown(file)) ?? [];
  return source ? join(root, source) : file;
}

/** What the build had to say, and whether this Node is one that the project allows. */
export function buildWarnings(): string[] {
  const { warnings = [], engines } = buildReport();
  const { node } = process.versions;
  if (!engines || engines.majors.includes(Number.parseInt(node, 10))) return warnings;
  return [...warnings, `${engines.source} asks for Node ${engines.range}, but the function runs on ${node}.`];
}
