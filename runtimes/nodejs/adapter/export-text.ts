// What a file's text says of its exports, for the choices that are made before it runs.

const NAME = String.raw`\b(?:handler|Handler|main|handle)\b`;

const NAMED_EXPORTS = [
  String.raw`\bexports\s*(?:\.\s*${NAME}|\[|,\s*(?:\{|["']${NAME}))`,
  String.raw`\bexport\s+(?:async\s+)?(?:function|const|let|var)\s+(?:\{[^}]*)?${NAME}`,
  String.raw`\bexport\s*(?:\*|\{[^}]*(?:${NAME}|\bdefault\b))`,
];

const DEFAULT_EXPORT =
  /(?:\bmodule\.exports\s*=|\bexports\.default\s*=|\bexport\s+default\b|\bexport\s*=)\s*/g;
const MAKES_APP = String.raw`(?:[eE]xpress|[fF]astify|createServer|new\s+(?:Koa|Hono))\b[\w"'.)]*\s*[(<]`;

/** Whether the file could export a plain handler. It says no only where the text leaves little doubt. */
export function mayExportHandler(source: string): boolean {
  if (new RegExp(NAMED_EXPORTS.join("|")).test(source)) return true;
  return [...source.matchAll(DEFAULT_EXPORT)].some(({ 0: start, index }) =>
    mayBeHandler(source.slice(index + start.length), source),
  );
}

function mayBeHandler(value: string, source: string): boolean {
  if (value.startsWith("[")) return false;
  if (value.startsWith("{")) return new RegExp(String.raw`${NAME}|\.\.\.|\bdefault\b`).test(value);
  const name = /^(\w+)[ \t]*(?:;|\r?\n|$)/.exec(value)?.[1];
  if (!name) return true;
  const isFactory = /^(create|build|make|start)/.test(name) && new RegExp(MAKES_APP).test(source);
  return !isFactory && !new RegExp(String.raw`\b${name}\b[^=;\n]*=[^=;\n]*${MAKES_APP}`).test(source);
}
