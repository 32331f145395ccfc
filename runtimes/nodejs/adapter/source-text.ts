// Reads just enough of JavaScript's text to guess at a style. The adapter has no room for a parser.

const COMMENT = /\/\*[\s\S]*?\*\/|\/\/.*/;
const STRING = /"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'/;
/** A slash starts a regular expression where no value has just ended. */
const REGEXP = /\/(?<=(?:[(,=:[!&|?{;>]|\breturn)\s*\/)(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\//;
const TOKEN = new RegExp(`${COMMENT.source}|${STRING.source}|${REGEXP.source}|[{}\`]`, "g");
const TEMPLATE_TEXT = /[^`\\$]*(?:(?:\\[\s\S]|\$(?!\{))[^`\\$]*)*(`|\$\{|$)/y;

/** Without comments, and with only those strings that could be a key or a module's name. */
export function codeOf(source: string): string {
  /** For each open brace, whether it is a template's `${`. */
  const braces: boolean[] = [];
  let code = "";
  let from = 0;
  TOKEN.lastIndex = 0;
  for (let match = TOKEN.exec(source); match; match = TOKEN.exec(source)) {
    const [token] = match;
    code += source.slice(from, match.index);
    if (token === "{") braces.push(false);
    if (token === "`" || (token === "}" && braces.pop())) code += templateText(source, token, braces);
    else code += shortened(token);
    from = TOKEN.lastIndex;
  }
  return code + source.slice(from);
}

/** Skips to a template's end or its next value, and gives a sum of strings to stand for that. */
function templateText(source: string, start: string, braces: boolean[]): string {
  TEMPLATE_TEXT.lastIndex = TOKEN.lastIndex;
  const goesOn = TEMPLATE_TEXT.exec(source)?.[1] === "${";
  TOKEN.lastIndex = TEMPLATE_TEXT.lastIndex || source.length;
  if (goesOn) braces.push(true);
  return `${start === "}" ? ")+" : ""}""${goesOn ? "+(" : ""}`;
}

function shortened(token: string): string {
  if (token.length === 1) return token;
  if (/^\/[/*]/.test(token)) return " ";
  return /^["'][\w@/-]*.$/.test(token) ? `"${token.slice(1, -1)}"` : '""';
}

/** The items between the bracket at `start` and its partner, and the place after that. */
export function listAt(code: string, start: number): { items: string[]; end: number } {
  const items: string[] = [];
  let depth = 0;
  let from = start + 1;
  let end = start;
  do {
    const character = code.charAt(end++);
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character)) depth--;
    if (depth === 0 || (depth === 1 && character === ",")) {
      items.push(code.slice(from, end - 1).trim());
      from = end;
    }
  } while (depth > 0 && end < code.length);
  return { items: items.filter(Boolean), end };
}

/** The key of a property, in an object or in a pattern that takes one apart. */
export function keyOf(item: string): string {
  return /^"?([\w$-]*)/.exec(item)?.[1] ?? "";
}

const RESULT_START =
  /(?:\breturn|=>\s*\(|[^=!<>]=|\?|[^\w\s"]\s*:|\s:|\(\s*null\s*,|\bresolve\s*\()\s*\(?\s*\{/g;

/** The objects that the code seems to return or to keep, as their properties' text by key. Nested ones are left out. */
export function objectsIn(code: string): Map<string, string>[] {
  const objects: Map<string, string>[] = [];
  let passed = 0;
  for (const { 0: lead, index } of code.matchAll(RESULT_START)) {
    if (index < passed) continue;
    const { items, end } = listAt(code, index + lead.length - 1);
    passed = end;
    const named = items.filter((item) => !item.startsWith("..."));
    objects.push(new Map(named.map((item) => [keyOf(item), item.replace(/^[^:]*:?\s*/, "")])));
  }
  return objects;
}
