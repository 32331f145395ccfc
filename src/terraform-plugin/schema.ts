import { mapRecord } from "#support/records.ts";
import { isList, isRecord, memberOf, type Value } from "./value.ts";

/** Returns an error message, or undefined if the value is valid. */
export type Validator<T> = (value: T) => string | undefined;

export type Shape =
  | { readonly kind: "string"; readonly choices?: readonly string[] }
  | { readonly kind: "number"; readonly whole?: boolean }
  | { readonly kind: "bool" }
  | { readonly kind: "list" | "set"; readonly element: Type }
  | { readonly kind: "map"; readonly element: Type; readonly validateKey?: Validator<string> }
  | { readonly kind: "object"; readonly attributes: Schema };

/** What a value may be. `T` is its TypeScript type once known, and `P` its type during a plan. */
export type Type<T = Value, P = Value> = Shape & {
  readonly validators: readonly Validator<Value>[];
  readonly equal?: (a: Value, b: Value) => boolean;
  /** This exists only for type inference, and is never set. */
  readonly inferred?: { readonly state: T; readonly planned: P };
};

/** A named part of an object. The flags mean what they mean to Terraform, so a default implies `computed`. */
export type Attribute<T = Value, P = Value> = Type<T, P> & {
  readonly description: string;
  readonly required: boolean;
  readonly optional: boolean;
  readonly computed: boolean;
  readonly sensitive: boolean;
  readonly stable: boolean;
  readonly replaces: boolean;
  readonly keepsEmpty?: boolean;
  /** Written as `name { … }` rather than `name = { … }`. */
  readonly block: boolean;
  readonly default?: Value;
};

export type Schema = { readonly [name: string]: Attribute };

/** Values at apply time and in state. All are known, and only optional ones without a default can be null. */
export type State<S extends Schema> = { -readonly [K in keyof S]: NonNullable<S[K]["inferred"]>["state"] };

/** Values at plan time: as in `State`, but any of them, at any depth, may be `UNKNOWN`. */
export type Planned<S extends Schema> = {
  -readonly [K in keyof S]: NonNullable<S[K]["inferred"]>["planned"];
};

export function objectType(attributes: Schema): Type {
  return { kind: "object", attributes, validators: [] };
}

export function isAttribute(type: Type): type is Attribute {
  return "description" in type;
}

/** The attributes that Terraform plans one by one: those of an object, or of a list or map of objects. */
export function nestedSchemaOf(type: Type): Schema | undefined {
  const inner = type.kind === "list" || type.kind === "map" ? type.element : type;
  return inner.kind === "object" ? inner.attributes : undefined;
}

export interface Member {
  readonly type: Type;
  readonly value: Value;
  readonly key: string | number;
}

/** Copies a collection or object with each member changed. Any other value is returned as it is. */
export function mapMembers(type: Type, value: Value, change: (member: Member) => Value): Value {
  if (type.kind === "object" && isRecord(value)) {
    return mapRecord(type.attributes, (type, key) =>
      change({ type, key, value: memberOf(value, key) ?? null }),
    );
  }
  if (!("element" in type)) return value;
  const changeElement = (value: Value, key: string | number): Value =>
    change({ type: type.element, value, key });
  if (isList(value)) return value.map(changeElement);
  return isRecord(value) ? mapRecord(value, changeElement) : value;
}

export function membersOf(type: Type, value: Value): Member[] {
  const members: Member[] = [];
  mapMembers(type, value, (member) => members.push(member));
  return members;
}
