// A block is a run of one function's lines in one row, which a database scans many times faster than the lines' own
// rows. It only tells a search which lines to skip, so one that is missing costs time and never a result.
import type { Integer, Statements, Value } from "#history/database.ts";
import { keyOf, Parameters } from "#history/pages.ts";
import { type FunctionName, type LogFilter, levels } from "#history/records.ts";
import type { IdRange, NumberedLine } from "./lines.ts";
import { folded, searchableText } from "./text.ts";

/** A block is full with either. Larger ones scan no faster, and cost more for each line that is found. */
export const BLOCK = { lines: 200, characters: 16_000 };

/**
 * Logs repeat themselves, so a list of a block's distinct words, phrases or numbers rules it out in a fraction of the time that
 * its text takes. Each has a column. An id such as `4f9c` counts as a number.
 */
const LISTS = {
  words: /[a-z\u0080-\uffff]{3,}/g,
  phrases: /(?<![a-z\u0080-\uffff])[a-z\u0080-\uffff]{3,}(?: [a-z\u0080-\uffff]{3,})+/g,
  numbers: /\d[\da-f]{2,}/g,
};
const ASKED_OF_A_LIST = 3;
/** Most lines are on stdout, so a tag would rule out few. */
const STREAM_TAGS = { stdout: "", stderr: "*" };

/** The ids that a block covers, and those among them that may match. */
export interface BlockMatch {
  after: number;
  last: number;
  candidates: number[];
}

/** The rows of the full blocks that these lines make. They are all of a function's lines that follow the id `after`. */
export function blocksOf(fn: FunctionName, after: number, lines: NumberedLine[]): Record<string, Value>[] {
  const blocks: Record<string, Value>[] = [];
  let [start, characters] = [0, 0];
  for (const [index, { line }] of lines.entries()) {
    characters += line.line.length;
    if (characters < BLOCK.characters && index + 1 - start < BLOCK.lines) continue;
    blocks.push(blockOf(fn, lines[start - 1]?.id ?? after, lines.slice(start, index + 1)));
    [start, characters] = [index + 1, 0];
  }
  return blocks;
}

function blockOf(fn: FunctionName, after: number, lines: NumberedLine[]): Record<string, Value> {
  const [namespace, name] = keyOf(fn);
  const times = lines.map(({ line }) => line.time);
  const text = lines.map(({ line }) => searchableText(line.line)).join("\n");
  return {
    namespace,
    function: name,
    after_id: after,
    last_id: lines.at(-1)?.id ?? after,
    oldest: Math.min(...times),
    newest: Math.max(...times),
    words: listOf(LISTS.words, text),
    phrases: listOf(LISTS.phrases, text),
    numbers: listOf(LISTS.numbers, text),
    tags: lines.map(({ id, line }) => `${id - after}${tagsOf(line).join("")}`).join("\n"),
    text,
  };
}

/** Null if it would save little. Two spaces part the items, so that no phrase is found across two of them. */
function listOf(pattern: RegExp, text: string): string | null {
  const list = ` ${[...new Set(text.match(pattern))].join("  ")} `;
  return list.length < text.length / 3 ? list : null;
}

/** What a block's list holds if its text holds this one. A space stands where an item is known to begin or end. */
function partsOfList(pattern: RegExp, text: string): string[] {
  const edge = (character = "a"): string => (/[^a-z\d\u0080-\uffff]/.test(character) ? " " : "");
  return [...text.matchAll(pattern)]
    .map(({ 0: item, index }) => `${edge(text[index - 1])}${item}${edge(text[index + item.length])}`)
    .sort((a, b) => b.length - a.length)
    .slice(0, ASKED_OF_A_LIST);
}

/** A line that passes a filter has each of the filter's tags within its own. */
function tagsOf({ requestId, version, level, stream }: LogFilter): string[] {
  return [
    requestId === undefined ? "" : `r${Bun.hash.crc32(requestId).toString(36)};`,
    version === undefined ? "" : `v${version};`,
    stream === undefined ? "" : STREAM_TAGS[stream],
    // The tag of a level holds those of all below it.
    level === undefined ? "" : "!".repeat(levels.indexOf(level) + 1),
  ].filter((tag) => tag !== "");
}

/** The first blocks of a range, in its direction. They may reach past its ends. */
export async function searchBlocks(
  database: Statements,
  fn: FunctionName,
  filter: LogFilter,
  { after, last, isBackwards, limit }: IdRange & { limit: number },
): Promise<BlockMatch[]> {
  const [tags, text] = [tagsOf(filter), folded(filter.text ?? "")];
  const { values, add } = new Parameters(...keyOf(fn), after, last, limit);
  const contains = (column: string, part: string): string => database.dialect.contains(column, add(part));
  const conditions = [
    `newest >= ${add(filter.since ?? 0)}`,
    ...(filter.until === undefined ? [] : [`oldest < ${add(filter.until)}`]),
    ...Object.entries(LISTS).flatMap(([list, pattern]) =>
      partsOfList(pattern, text).map((part) => `(${list} IS NULL OR ${contains(list, part)})`),
    ),
    ...tags.map((tag) => contains("tags", tag)),
    ...(text ? [contains("text", text)] : []),
  ];
  // Blocks that do not match come back too, since the search must know which ids it can skip.
  const rows = await database.query<{ after_id: Integer; last_id: Integer; found: string | null }>(
    `SELECT after_id, last_id,
       CASE WHEN ${conditions.join(" AND ")} THEN tags ${text ? `|| ${add("\n")} || text` : ""} END AS found
     FROM history_log_blocks WHERE namespace = $1 AND function = $2 AND after_id < $4 AND after_id >= COALESCE(
       (SELECT MAX(after_id) FROM history_log_blocks WHERE namespace = $1 AND function = $2 AND after_id <= $3), 0)
     ORDER BY after_id ${isBackwards ? "DESC" : ""} LIMIT $5`,
    ...values,
  );
  return rows.map(({ after_id, last_id, found }) => {
    const offsets = found === null ? [] : matchingOffsets(found.split("\n"), tags, text);
    const candidates = offsets.map((offset) => Number(after_id) + offset);
    return { after: Number(after_id), last: Number(last_id), candidates };
  });
}

/** `found` has the tags of each line and then, if there is a text to look for, the text of each. */
function matchingOffsets(found: string[], tags: string[], text: string): number[] {
  const count = text ? found.length / 2 : found.length;
  return found
    .slice(0, count)
    .filter(
      (own, index) =>
        (!text || found[count + index]?.includes(text)) && tags.every((tag) => own.includes(tag)),
    )
    .map((own) => Number.parseInt(own, 10));
}
