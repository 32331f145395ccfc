// The paths of routes, which may hold variables.

import { say } from "#support/messages/index.ts";

export type TemplatePart = { text: string } | { variable: string; pattern?: string };

/** Splits `/users/{id:[0-9]+}` into text and variables. Answers undefined if the braces do not pair. */
export function parseTemplate(path: string): TemplatePart[] | undefined {
  // A variable's pattern may hold one more level of braces, as in {year:[0-9]{4}}.
  const pieces = path.split(/(\{(?:[^{}]|\{[^{}]*\})*\})/);
  const parts: TemplatePart[] = [];
  for (const [index, piece] of pieces.entries()) {
    if (index % 2 === 1) {
      const [variable = "", ...pattern] = piece.slice(1, -1).split(":");
      parts.push({ variable, pattern: pattern.length > 0 ? pattern.join(":") : undefined });
    } else if (/[{}]/.test(piece)) return undefined;
    else if (piece !== "") parts.push({ text: piece });
  }
  return parts;
}

const LONGEST_PATH = 512;

/** What is wrong with a route's path on any Fission, if anything is. */
export function validatePath(path: string): string | undefined {
  if (!path.startsWith("/")) return say("path_not_absolute");
  if (path.length > LONGEST_PATH) return say("path_too_long", { limit: LONGEST_PATH });
  const parts = parseTemplate(path);
  if (!parts) return say("path_unpaired_brace");

  const text = parts.map((part) => ("text" in part ? part.text : "x")).join("");
  if (/[\s?#%\\\p{Cc}\p{Cs}]/u.test(text)) return say("path_not_plain");
  if (/\/\/|\/\.\.?(\/|$)/.test(text)) return say("path_bad_segment");
  return parts.map((part) => ("variable" in part ? validateRouteVariable(part) : undefined)).find(Boolean);
}

/** The timer appends it to the function's internal route, from which `..` would lead to another's. */
export function validateSubpath(subpath: string): string | undefined {
  const [path = ""] = subpath.split("?");
  return validatePath(path.startsWith("/") ? path : `/${path}`);
}

function validateRouteVariable({
  variable,
  pattern,
}: {
  variable: string;
  pattern?: string;
}): string | undefined {
  if (!/^[\w-]+$/.test(variable)) return say("path_bad_variable", { name: variable });
  if (pattern === undefined) return undefined;
  if (pattern === "") return say("path_empty_pattern", { name: variable });
  const outsideClasses = pattern.replace(/\\.|\[(?:\\.|[^\]])*\]/g, "");
  if (/\((?!\?)|\(\?P?</.test(outsideClasses)) {
    return say("path_capturing_group", { name: variable });
  }
  return undefined;
}
