type Cell = string | number;

/** Tenants choose their own subjects, so nothing in a cell may steer the terminal. */
export function printable(cell: Cell): string {
  return String(cell).replace(/[\p{Cc}\p{Cf}]/gu, "?");
}

export function table(header: string[], rows: Cell[][]): string {
  const lines = [header, ...rows].map((row) => row.map(printable));
  const widths = header.map((_, column) => Math.max(...lines.map((line) => line[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string => cell.padEnd(widths[column] ?? 0);
  return lines.map((line) => line.map(pad).join("  ").trimEnd()).join("\n");
}

export function csv(header: string[], rows: Cell[][]): string {
  const field = (cell: Cell): string => {
    // A spreadsheet would run text that starts like a formula.
    const text = typeof cell === "string" ? cell.replace(/^[=+\-@\t\r]/, "'$&") : String(cell);
    return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return [header, ...rows].map((row) => row.map(field).join(",")).join("\n");
}
