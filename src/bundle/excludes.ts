import ignore from "ignore";
import { canonical } from "./paths.ts";

/** Secrets, and files that differ between two checkouts. `node_modules` is kept: people vendor it. */
const defaultExcludes: readonly string[] = [
  ".git",
  ".hg",
  ".svn",
  ".terraform",
  ".terraform.lock.hcl",
  ".terraform.tfstate.lock.info",
  "*.tfstate",
  "*.tfstate.*",
  "*.tfvars",
  "*.tfvars.json",
  ".env",
  ".env.*",
  ".envrc",
  ".sless",
  ".venv",
  "__pycache__",
  "*.pyc",
  ".mypy_cache",
  ".pytest_cache",
  ".ruff_cache",
  ".idea",
  ".vscode",
  ".*.swp",
  ".#*",
  ".DS_Store",
  "__MACOSX",
  "Thumbs.db",
];

/** Tells whether to leave a path out. A folder's path ends in `/`. */
export type Exclusion = (path: string) => boolean;

/** The patterns that bring back whichever of these files the defaults would leave out. */
export function patternsToKeep(paths: readonly string[]): string[] {
  const isExcluded = exclusionOf();
  const leftOut = paths.filter(isExcluded).map(canonical);
  return defaultExcludes.flatMap((pattern) => {
    const rule = ignore({ ignorecase: false, allowRelativePaths: true }).add(pattern);
    return leftOut.some((path) => rule.ignores(path)) ? `!${pattern}` : [];
  });
}

/** Applies the defaults and then these gitignore patterns, so that `!.env` overrides a default. */
export function exclusionOf(patterns: readonly string[] = []): Exclusion {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true });
  rules.add([...defaultExcludes, ...patterns.map(canonical)]);
  return (path) => rules.ignores(canonical(path));
}
