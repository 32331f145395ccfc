const BOM = "\uFEFF";

/** How a file's text is shown for editing, and put back with the byte order mark and line endings it came with. */
export interface Encoding {
  shown: string;
  /** Endings of several kinds cannot be put back, so their carriage returns stay in the text. */
  isMixed: boolean;
  stored(shown: string): string;
}

export function encodingOf(text: string): Encoding {
  const mark = text.startsWith(BOM) ? BOM : "";
  const endings = new Set(text.match(/\r\n|\r|\n/g));
  const [ending = "\n"] = endings.size === 1 ? endings : [];
  return {
    shown: text.slice(mark.length).replaceAll(ending, "\n"),
    isMixed: endings.size > 1,
    stored: (shown) => mark + shown.replaceAll("\n", ending),
  };
}
