import { mapRecord } from "#support/records.ts";
import { conform } from "./conform.ts";
import type { AnyResource } from "./definitions.ts";
import { DiagnosticError } from "./diagnostics.ts";
import { isRecord, memberOf, parseNumber, type Values } from "./value.ts";

type Versioned = Pick<AnyResource<unknown>, "schema" | "upgrades">;

export function schemaVersionOf(resource: Versioned): number {
  return resource.upgrades?.length ?? 0;
}

/** Reads the JSON of a state file, which any earlier release may have written. */
export function upgradeState(resource: Versioned, version: number, json: string): Values {
  const current = schemaVersionOf(resource);
  if (version > current) {
    throw new DiagnosticError(
      "The state is from a newer provider",
      `It has schema version ${version}, and this release reads up to ${current}. Upgrade the provider.`,
    );
  }
  const upgrades = resource.upgrades?.slice(version) ?? [];
  const state = upgrades.reduce((state, upgrade) => upgrade(state), parseState(json));
  return mapRecord(resource.schema, (attribute, name) => conform(attribute, memberOf(state, name), [name]));
}

function parseState(json: string): Values {
  try {
    const state: unknown = JSON.parse(json, keepDigits);
    if (isRecord(state)) return state;
  } catch {
    // The parser's message quotes the state, which may hold secrets.
  }
  throw new DiagnosticError("Cannot read the state", "The resource's attributes are not a JSON object.");
}

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  return typeof value === "number" && context?.source ? parseNumber(context.source) : value;
}
