import type { Described } from "./definitions.ts";
import type { Report } from "./diagnostics.ts";
import { isAttribute, membersOf, objectType, type Schema, type Type } from "./schema.ts";
import { isUnset, semanticValueOf, semanticValuesOf } from "./semantic-equality.ts";
import { isKnown, isRecord, UNKNOWN, type Value, type Values } from "./value.ts";

type Steps = readonly (string | number)[];

/** Reports everything that is wrong. Terraform asks again once unknown values are known. */
export function validateConfig(subject: Described<Schema>, config: Values, report: Report): void {
  for (const { path, message } of findFaults(objectType(subject.schema), config, [])) {
    report.error(`Invalid value for ${path[0]}`, message, path);
  }
  subject.validate?.(semanticValuesOf(subject.schema, config), report);
}

interface Fault {
  readonly path: Steps;
  readonly message: string;
  /** The value does not match its TypeScript type, so the validators of enclosing values must not see it. */
  readonly malformed: boolean;
}

function findFaults(type: Type, value: Value, path: Steps): Fault[] {
  if (value === UNKNOWN) return [];
  const malformation = malformationOf(type, value);
  if (malformation) return [{ path, message: malformation, malformed: true }];
  if (isUnset(type, value)) return [];

  const faults = [
    ...keyFaults(type, value, path),
    ...membersOf(type, value).flatMap((member) =>
      findFaults(member.type, member.value, [...path, member.key]),
    ),
  ];
  if (!isKnown(value) || faults.some((fault) => fault.malformed)) return faults;
  const meaning = semanticValueOf(type, value);
  return [...faults, ...type.validators.flatMap((validator) => faultAt(path, validator(meaning)))];
}

function malformationOf(type: Type, value: Value): string | undefined {
  if (value === null && !isAttribute(type)) return "Elements must not be null.";
  if (value === null && isAttribute(type) && type.required) return "A value is required.";
  if (isUnset(type, value)) return undefined;
  if (type.kind === "number" && type.whole && !Number.isSafeInteger(value)) {
    return "It must be a whole number, of a size below 2^53.";
  }
  if (type.kind === "string" && type.choices?.every((choice) => choice !== value)) {
    return `It must be one of ${type.choices.map((choice) => `"${choice}"`).join(", ")}.`;
  }
  return undefined;
}

function keyFaults(type: Type, value: Value, path: Steps): Fault[] {
  if (type.kind !== "map" || !isRecord(value)) return [];
  return Object.keys(value).flatMap((key) => faultAt([...path, key], type.validateKey?.(key)));
}

function faultAt(path: Steps, message: string | undefined): Fault[] {
  return message === undefined ? [] : [{ path, message, malformed: false }];
}
