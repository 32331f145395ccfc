// A template has parameters such as `{name}` and `{limit:number}`. Any other brace in it is text.

/** What a value must look like for a stored text to be recognised. */
export const valuePatterns = {
  value: /^/,
  word: /^\S+$/,
  number: /^-?\d[\d.,]*$/,
  time: /^\d{4}-\d\d-\d\dT[\d:.]+Z$/,
  /** An object's namespace and name. The console shows only the name. */
  key: /^[^\s/]+\/./,
  file: /^[^:]+\.\w+$/,
  /** The path of a field in a request. The console shows the field's label. */
  field: /^[a-z]/,
};

/**
 * The other kinds hold messages of the catalogue, which are translated too:
 * - `sentence`, `reason`: always one of that group.
 * - `phrase`: always a phrase or a reason.
 * - `term`: one of any group, or else text that is kept.
 * - `list`: names and phrases, separated by commas.
 * - `message`: any text, such as a tool's or a user's, in which only whole sentences are ours.
 */
export type Kind =
  keyof typeof valuePatterns | "sentence" | "reason" | "phrase" | "term" | "list" | "message";

export interface Parameter {
  name: string;
  kind: Kind;
}

type Name<Inside> = Inside extends `${string}${" " | "{" | "[" | "."}${string}`
  ? never
  : Inside extends `${infer Before}:${string}`
    ? Before
    : Inside;

export type ParameterNames<Template> = Template extends `${string}{${infer Rest}`
  ? (Rest extends `${infer Inside}}${string}` ? Name<Inside> : never) | ParameterNames<Rest>
  : never;

const PARAMETER = /\{(\w+)(?::([a-z]+))?\}/g;

export function parametersOf(template: string): Parameter[] {
  return Array.from(template.matchAll(PARAMETER), ([, name = "", kind = "value"]) => ({
    name,
    kind: kind as Kind,
  }));
}

/** The text before, between and after the parameters. */
export function literalsOf(template: string): string[] {
  return template.split(PARAMETER).filter((_, index) => index % 3 === 0);
}

export function fill(template: string, textOf: (name: string) => string): string {
  return template.replace(PARAMETER, (_, name) => textOf(name));
}
