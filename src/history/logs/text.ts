// The text of a line, as it is shown and as it is searched.

/**
 * ECMA-48's control sequences (colours, cursor moves), its control strings (titles, links), its short escapes, the
 * bell, and a carriage return at the end. A string that is never closed keeps its text.
 */
const TERMINAL_CODES =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: These are what it removes.
  /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b(?:[ -/]*[0-~])?|\x07|\r$/g;

export function withoutTerminalCodes(line: string): string {
  // Few lines have any, and these checks cost far less than the pattern.
  const mayHaveCodes =
    line.includes("\x1b") || line.includes("\x9b") || line.includes("\x07") || line.endsWith("\r");
  return mayHaveCodes ? line.replace(TERMINAL_CODES, "") : line;
}

/** What a search compares: lower case, one spelling of each letter, and nothing that a database would refuse. */
export function folded(text: string): string {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  // Lower case has two sigmas, and picks one by its place in the word.
  return text
    .toWellFormed()
    .toLowerCase()
    .normalize()
    .replaceAll("ς", "σ")
    .replace(/\p{Cc}/gu, " ");
}

/** Python's and PHP's JSON write `ошибка` as `\u043e\u0448…`. Such a line is found by either spelling. */
export function searchableText(line: string): string {
  if (!line.includes("\\u")) return folded(line);
  const decoded = line.replace(/\\u([\da-f]{4})/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  // No folded query holds a tab, so none matches across it.
  return `${folded(line)}\t${folded(decoded)}`;
}
