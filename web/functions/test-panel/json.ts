/** Indented, or nothing if the text is not JSON. */
export function prettyJson(text: string): string | undefined {
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  // By tokens, since parsing would round large numbers and reorder keys.
  let depth = 0;
  const newLine = (step: number): string => {
    depth += step;
    return `\n${"  ".repeat(Math.min(depth, 40))}`;
  };
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return token + newLine(1);
    if (token === "}" || token === "]") return newLine(-1) + token;
    if (token === ",") return token + newLine(0);
    return token === ":" ? ": " : token.trim();
  });
}
