import { printable } from "./output.ts";

type Cell = string | number;

/** Where a spreadsheet would see a formula begin. In many locales it also starts a cell after each semicolon. */
const FORMULA_START = /(?<=^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

export function table(header: string[], rows: Cell[][]): string {
  const lines = [header, ...rows].map((row) => row.map(printable));
  const widths = header.map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return lines.map((line) => line.map(pad).join("  ").trimEnd()).join("\n");
}

export function csv(header: string[], rows: Cell[][]): string {
  const field = (cell: Cell): string => {
    const text = typeof cell === "string" ? printable(cell).replace(FORMULA_START, "'") : String(cell);
    return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return [header, ...rows].map((row) => row.map(field).join(",")).join("\n");
}
