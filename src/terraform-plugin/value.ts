import { pick } from "#support/records.ts";

/** Stands for a value that Terraform will only learn during apply. */
export const UNKNOWN: unique symbol = Symbol("unknown");
export type Unknown = typeof UNKNOWN;

/** A fraction with more digits than a double holds, such as Terraform's `1 / 3`. */
export class LongDecimal {
  constructor(readonly digits: string) {}
}

/** Null, unknown or known. Lists and sets are arrays, maps and objects are records: a schema tells which. */
export type Value =
  null | Unknown | string | boolean | number | bigint | LongDecimal | readonly Value[] | Values;

export type Values = { readonly [name: string]: Value };

/** `T` without its unknowns. `Value` itself is left alone, because it is infinitely recursive. */
export type Known<T> = [Value] extends [T]
  ? T
  : T extends Unknown
    ? never
    : T extends object
      ? { [K in keyof T]: Known<T[K]> }
      : T;

/** Whether nothing in the value is unknown, at any depth. Null is known. */
export function isKnown<T>(value: T): value is Known<T> & T {
  if (typeof value === "object" && value !== null) return Object.values(value).every(isKnown);
  return value !== UNKNOWN;
}

/** These attributes of a plan, if every one of them is wholly known. */
export function knownPart<T extends object, K extends keyof T>(
  values: T,
  names: K[],
): Known<Pick<T, K>> | Unknown {
  const part = pick(values, names);
  return isKnown(part) ? part : UNKNOWN;
}

export function isList(value: unknown): value is readonly Value[] {
  return Array.isArray(value);
}

export function isRecord(value: unknown): value is Values {
  return typeof value === "object" && value !== null && !isList(value) && !(value instanceof LongDecimal);
}

/** An element or attribute, if there is one. A key such as `constructor` is never found on a prototype. */
export function memberOf(
  value: Value | Partial<Values> | undefined,
  key: string | number,
): Value | undefined {
  if (isList(value)) return value[Number(key)];
  return isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** The plainest form that loses none of the digits of a number written in decimal. */
export function parseNumber(digits: string): number | bigint | LongDecimal {
  const nearest = Number(digits);
  if (/^-?\d+$/.test(digits)) return Number.isSafeInteger(nearest) ? nearest : BigInt(digits);
  return significantDigits(String(nearest)) === significantDigits(digits) ? nearest : new LongDecimal(digits);
}

function significantDigits(number: string): string {
  return number.replace(/e.*$|[-+.]/gi, "").replace(/^0+|0+$/g, "");
}
