import type { Bundle } from "#bundle/index.ts";
import type { PythonProject } from "#languages/build-order.ts";
import { textOf } from "#languages/sources.ts";
import { coded } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";

export interface Pyproject {
  project: PythonProject;
  /** The tool whose own tables say what to install, or where from. */
  tool?: "uv" | "poetry";
  hasDependencies: boolean;
  /** Where its tool's tables take dependencies from, other than an index. */
  sourceKinds: ("local" | "remote")[];
  /** The requirements with which uv overrides or constrains the dependencies. */
  overrides: string[];
}

type Table = Record<string, unknown>;

const UV_OVERRIDES = ["override-dependencies", "constraint-dependencies"];
const UV_KEYS = ["sources", "index", "workspace", ...UV_OVERRIDES];

/** Returns undefined for a file that holds only the settings of tools. */
export function pyprojectOf(bundle: Bundle): Pyproject | Problem | undefined {
  const text = textOf(bundle, "pyproject.toml") ?? "";
  if (text.includes("\0")) return new Problem("invalid", coded("pyproject_utf16"));
  try {
    return describe({ ...Bun.TOML.parse(text) });
  } catch (cause) {
    return new Problem("invalid", coded("pyproject_invalid", { cause: messageOf(cause) }), { cause });
  }
}

function describe(tables: Table): Pyproject | Problem | undefined {
  const project = Object(tables.project);
  const [uv, poetry] = [Object(Object(tables.tool).uv), Object(Object(tables.tool).poetry)];
  if (!tables.project && !poetry.name && !poetry.dependencies && !uv.workspace) return undefined;
  if (!Array.isArray(project.dependencies ?? []))
    return new Problem("invalid", coded("pyproject_dependencies_not_list"));

  const tool = toolOf(uv, poetry);
  const isDynamic = [project.dynamic].flat().includes("dependencies") && tool !== "poetry";
  const dependencies: string[] = (project.dependencies ?? []).map(String);
  return {
    project: {
      dependencies: isDynamic ? undefined : dependencies,
      isPackage: poetry["package-mode"] !== false && Boolean(uv.package ?? tables["build-system"]),
      pythons: pythonsOf(project["requires-python"], Object(poetry.dependencies).python),
      indexes: [uv.index ?? []].flat().map((index) => ({
        name: String(index.name ?? ""),
        url: String(index.url),
        isDefault: index.default === true,
      })),
    },
    tool,
    hasDependencies: isDynamic || tool !== undefined || dependencies.length > 0,
    sourceKinds: sourceKindsOf(uv, poetry),
    overrides: UV_OVERRIDES.flatMap((key) => uv[key] ?? []).map(String),
  };
}

function sourceKindsOf(uv: Table, poetry: Table): Pyproject["sourceKinds"] {
  const tables = [uv.sources, poetry.dependencies, Object(Object(poetry.group).main).dependencies];
  const sources = tables.flatMap((table) => Object.values(Object(table)).flat());
  const has = (...keys: string[]): boolean =>
    sources.some((source) => keys.some((key) => key in Object(source)));
  const indexes = [uv.index ?? [], poetry.source ?? []].flat().map((index) => Object(index).url);
  const hasLocalIndex = [...indexes, uv["find-links"]].flat().some((url) => url && !/^https?:/.test(url));
  const isLocal = uv.workspace || hasLocalIndex || has("path", "file", "workspace");
  return [...(isLocal ? ["local" as const] : []), ...(has("git", "url") ? ["remote" as const] : [])];
}

function toolOf(uv: Table, poetry: Table): Pyproject["tool"] {
  if (poetry.source || Object.keys(Object(poetry.dependencies)).some((name) => name !== "python"))
    return "poetry";
  return UV_KEYS.some((key) => key in uv) ? "uv" : undefined;
}

function pythonsOf(standard: unknown, poetry: unknown): string[] {
  // If both are given, Poetry locks for its own constraint, which is the narrower.
  if (typeof poetry !== "string") return typeof standard === "string" ? [standard] : [];
  return poetry
    .split(/\|\|?/)
    .map((choice) => (choice.match(/[\^~<>=!]{0,3} ?\d[\w.*]*/g) ?? []).map(standardSpecifier).join(","));
}

/** Translates Poetry's `^` and `~` operators into standard specifiers. */
function standardSpecifier(constraint: string): string {
  const [, operator = "", version = ""] = /^(\D*?) ?(\d.*)$/.exec(constraint) ?? [];
  const [major, minor] = version.split(".");
  if (operator === "^") return `>=${version},==${major}.*`;
  if (operator === "~") return `>=${version},==${minor ? `${major}.${minor}` : major}.*`;
  if (operator !== "" && operator !== "=") return operator + version;
  return /^\d+(\.\d+)?$/.test(version) ? `==${version}.*` : `==${version}`;
}
