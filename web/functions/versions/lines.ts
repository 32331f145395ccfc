// Turns a hunk of a unified diff into numbered lines, and those into the rows of two columns.
import type { FileDiff } from "#web/api/types.ts";

export interface Line {
  kind: "same" | "removed" | "added";
  text: string;
  /** Its number in each of the files that has it. */
  from?: number;
  to?: number;
  lacksNewline?: true;
}

export function linesOf({ from_line: from, to_line: to, lines }: FileDiff["hunks"][number]): Line[] {
  return lines.flatMap((line, index): Line[] => {
    const shared = {
      text: line.slice(1),
      ...(lines[index + 1]?.startsWith("\\") && { lacksNewline: true as const }),
    };
    if (line.startsWith("\\")) return [];
    if (line.startsWith("-")) return [{ ...shared, kind: "removed", from: from++ }];
    if (line.startsWith("+")) return [{ ...shared, kind: "added", to: to++ }];
    return [{ ...shared, kind: "same", from: from++, to: to++ }];
  });
}

/** Each added line stands beside the line that it replaces, if there is one. */
export function sideBySide(lines: Line[]): { left?: Line; right?: Line }[] {
  const rows: { left?: Line; right?: Line }[] = [];
  let nextRight = 0;
  for (const line of lines) {
    if (line.kind === "same") nextRight = rows.push({ left: line, right: line });
    else if (line.kind === "removed") rows.push({ left: line });
    else rows[nextRight] = { ...rows[nextRight++], right: line };
  }
  return rows;
}
