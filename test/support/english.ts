/** The runs of three or more English words in a text that should be Russian, apart from these of a user or a tool. */
export function englishIn(text: string, ...foreign: string[]): string[] {
  const ours = foreign.reduce((rest, words) => rest.replaceAll(words, "…"), text);
  return ours.match(/\b[A-Z]?[a-z]+( [a-z]+\b){2,}/g) ?? [];
}
