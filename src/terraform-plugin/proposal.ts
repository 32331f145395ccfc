import { mapRecord } from "#support/records.ts";
import { type Attribute, isAttribute, mapMembers, nestedSchemaOf, type Schema, type Type } from "./schema.ts";
import { equivalent, isUnset } from "./semantic-equality.ts";
import { memberOf, UNKNOWN, type Value, type Values } from "./value.ts";

/** Whether a computed attribute that the configuration leaves unset keeps its prior value. */
export type Keeps = (attribute: Attribute) => boolean;

/**
 * The plan that the schema alone calls for. Terraform accepts, for each attribute, the configured value;
 * the prior one if neither is null; or anything if the attribute is computed and not configured.
 */
export function propose(schema: Schema, config: Values, prior: Values | null, keeps: Keeps): Values {
  return mapRecord(schema, (attribute, name) =>
    proposeValue(attribute, config[name] ?? null, memberOf(prior, name), keeps),
  );
}

/** `prior` is undefined inside something new. */
function proposeValue(type: Type, config: Value, prior: Value | undefined, keeps: Keeps): Value {
  if (isAttribute(type) && type.computed && isUnset(type, config)) {
    return proposeUnset(type, config, prior, keeps);
  }
  if (config === null) return null;
  if (prior != null && isKeptWhole(type) && equivalent(type, config, prior)) return prior;
  if (!nestedSchemaOf(type)) return config;
  return mapMembers(type, config, (member) =>
    proposeValue(member.type, member.value, memberOf(prior, member.key), keeps),
  );
}

function proposeUnset(attribute: Attribute, config: Value, prior: Value | undefined, keeps: Keeps): Value {
  if (attribute.default !== undefined) {
    return prior != null && equivalent(attribute, config, prior) ? prior : (config ?? attribute.default);
  }
  // To Terraform "" is a configured value, which may not become unknown.
  if (config === "") return prior ?? config;
  return prior !== undefined && keeps(attribute) ? prior : UNKNOWN;
}

/** Terraform checks a block attribute by attribute, so a prior block cannot stand in for the configured one. */
function isKeptWhole(type: Type): boolean {
  return isAttribute(type) && !type.block && (type.equal !== undefined || !nestedSchemaOf(type));
}
