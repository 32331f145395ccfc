// Finds the catalogue's messages in text that was stored, or that came from another process. Such text has no codes,
// and may be of an older release. Lines are read one by one, and the work on a line is bounded.

import { codesIn, english, type Group, type MessageCode } from "./catalogue.ts";
import type { Message } from "./index.ts";
import { type Kind, literalsOf, type Parameter, parametersOf, valuePatterns } from "./template.ts";

/** A message, or text that is not ours. */
export type Part = Message | string;

interface Pattern {
  code: MessageCode;
  group: Group;
  literals: string[];
  parameters: Parameter[];
}

const LONGEST_LINE = 8000;
/** The most values that are tried for the parameters in one line, those of its nested messages included. */
const MOST_TRIES = 400;
const MOST_IN_A_LINE = 20;

const ANY_GROUP: Group[] = ["sentences", "reasons", "phrases"];
const groupsByKind: Partial<Record<Kind, Group[]>> = {
  sentence: ["sentences"],
  reason: ["reasons"],
  phrase: ["reasons", "phrases"],
};

let byInitial: Map<string, Pattern[]> | undefined;

/** Those that may match, by the text's first character. They are compiled at the first use, which most processes never make. */
function patternsFor(text: string): Pattern[] {
  if (!byInitial) {
    const all = compile();
    const initials = new Set(all.map(initialOf));
    byInitial = new Map(
      [...initials].map((initial) => [initial, all.filter((it) => ["", initial].includes(initialOf(it)))]),
    );
  }
  return byInitial.get(text.charAt(0)) ?? byInitial.get("") ?? [];
}

function initialOf({ literals: [opening = ""] }: Pattern): string {
  return opening.charAt(0);
}

/** In the order in which they are tried. Those with the most text of their own come first. */
function compile(): Pattern[] {
  const lengthOf = ({ literals }: Pattern): number => literals.join("").length;
  return ANY_GROUP.flatMap((group) =>
    codesIn(group).map((code) => ({
      code,
      group,
      literals: literalsOf(english[code]),
      parameters: parametersOf(english[code]),
    })),
  ).sort((a, b) => opensWithAnyText(a) - opensWithAnyText(b) || lengthOf(b) - lengthOf(a));
}

/** Such a template is tried last, since it would take the opening of a message that it is the cause of. */
function opensWithAnyText({ literals, parameters: [first] }: Pattern): number {
  return Number(literals[0] === "" && (first?.kind === "value" || first?.kind === "term"));
}

/** Splits a text into our sentences and everything else, which is kept as it is. */
export function recognise(text: string): Part[] {
  return text.split(/(\r?\n)/).flatMap((line) => {
    const isWorthTrying = line.length <= LONGEST_LINE && line.includes(" ");
    return (isWorthTrying && new LineMatcher().sentences(line)) || line;
  });
}

/** The message of any group that the whole text is, if there is one. */
export function recognisePhrase(text: string): Message | undefined {
  if (text.length > LONGEST_LINE || text.includes("\n")) return undefined;
  return new LineMatcher().whole(text, ANY_GROUP);
}

/** Replaces each parameter that is itself a message by that message. */
export function withNestedMessages({ code, params }: Message, depth = 0): Message {
  const nested = parametersOf(english[code]).flatMap(({ name, kind }) => {
    const value = params[name];
    if (typeof value !== "string" || !(kind === "term" || kind in groupsByKind)) return [];
    const message = depth < MOST_IN_A_LINE ? recognisePhrase(value) : undefined;
    return message ? [[name, withNestedMessages(message, depth + 1)]] : [];
  });
  return { code, params: { ...params, ...Object.fromEntries(nested) } };
}

class LineMatcher {
  #tries = MOST_TRIES;

  /** A line may hold several sentences. It is recognised only if all of it is. */
  sentences(line: string): Part[] | undefined {
    for (const { index, 0: gap } of line.matchAll(/(?<=\.) |; /g).take(MOST_IN_A_LINE)) {
      if (this.#tries-- < MOST_TRIES / 2) break;
      const first = this.whole(line.slice(0, index), ["sentences"]);
      const rest = first && !endsWithCause(first) && this.sentences(line.slice(index + gap.length));
      if (first && rest) return [first, gap, ...rest];
    }
    const only = this.whole(line, ["sentences"]);
    return only && [only];
  }

  whole(text: string, groups: Group[]): Message | undefined {
    for (const pattern of patternsFor(text)) {
      const params = groups.includes(pattern.group) && this.#match(pattern, text);
      if (params) return { code: pattern.code, params };
    }
    return undefined;
  }

  #match(pattern: Pattern, text: string): Record<string, string> | undefined {
    const { literals } = pattern;
    const [opening = ""] = literals;
    if (literals.length === 1) return text === opening ? {} : undefined;
    if (!text.startsWith(opening) || !text.endsWith(literals.at(-1) ?? "")) return undefined;
    if (!literals.every((literal) => text.includes(literal))) return undefined;
    return this.#values(pattern, 0, text.slice(opening.length));
  }

  /** The values of the parameters from this one on. `rest` begins with its value. */
  #values(pattern: Pattern, index: number, rest: string): Record<string, string> | undefined {
    const parameter = pattern.parameters[index];
    if (!parameter) return {};
    const { name, kind } = parameter;
    const following = pattern.literals[index + 1] ?? "";
    for (const end of endsOf(rest, following, index === pattern.parameters.length - 1)) {
      if (this.#tries-- <= 0) break;
      const value = rest.slice(0, end);
      const others =
        looksLike(value, kind) && this.#values(pattern, index + 1, rest.slice(end + following.length));
      if (others && (others[name] ?? value) === value && this.#isMessageIfNeeded(value, kind))
        return { [name]: value, ...others };
    }
    return undefined;
  }

  #isMessageIfNeeded(value: string, kind: Kind): boolean {
    const groups = groupsByKind[kind];
    return !groups || this.whole(value, groups) !== undefined;
  }
}

function looksLike(value: string, kind: Kind): boolean {
  return (valuePatterns as Partial<Record<Kind, RegExp>>)[kind]?.test(value) ?? true;
}

/** A cause takes the rest of its line, however many sentences that is. */
function endsWithCause({ code }: Message): boolean {
  return english[code].endsWith(":message}");
}

/** Where a value may end, given the template's text that follows it. */
function* endsOf(text: string, following: string, isLast: boolean): Iterable<number> {
  if (isLast) {
    if (text.endsWith(following)) yield text.length - following.length;
    return;
  }
  for (let at = text.indexOf(following); at >= 0; at = text.indexOf(following, at + 1)) yield at;
}
