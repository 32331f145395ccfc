export type { Options, Rules } from "./builders.ts";
export {
  block,
  blocks,
  bool,
  choice,
  element,
  integer,
  list,
  map,
  number,
  object,
  readOnly,
  set,
  string,
} from "./builders.ts";
export * from "./definitions.ts";
export { DiagnosticError, type Path, type Report } from "./diagnostics.ts";
export type { Attribute, Planned, Schema, State, Type, Validator } from "./schema.ts";
export { serve } from "./serve.ts";
export { isKnown, type Known, knownPart, UNKNOWN, type Unknown, type Value, type Values } from "./value.ts";
