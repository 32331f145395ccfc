export * from "./builders.ts";
export * from "./definitions.ts";
export { DiagnosticError, type Path, type Report } from "./diagnostics.ts";
export type { Attribute, Planned, Schema, State, Type, Validator } from "./schema.ts";
export { serve } from "./serve.ts";
export { isKnown, type Known, knownPart, UNKNOWN, type Unknown, type Value, type Values } from "./value.ts";
