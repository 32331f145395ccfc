import { mapRecord, pickBy } from "#support/records.ts";
import type { AnyResource, ResourceContext } from "./definitions.ts";
import { propose } from "./proposal.ts";
import { isAttribute, membersOf, nestedSchemaOf, type Schema, type Type } from "./schema.ts";
import { equivalent, semanticValueOf, semanticValuesOf } from "./semantic-equality.ts";
import { memberOf, UNKNOWN, type Value, type Values } from "./value.ts";

export interface Change {
  readonly config: Values;
  readonly prior: Values | null;
}

export interface Plan {
  readonly planned: Values;
  /** The attributes whose change forces a replacement. */
  readonly replacedBy: readonly string[];
}

/** Plans a create or an update: the schema's proposal, the resource's amendments, then their consequences. */
export async function planChange<Client>(
  resource: AnyResource<Client>,
  change: Change,
  context: ResourceContext<Client>,
): Promise<Plan> {
  const { schema } = resource;
  const { config, prior } = change;
  const proposed = propose(schema, config, prior, () => true);
  const requested: string[] = [];
  const answer = await resource.plan?.(
    {
      config: semanticValuesOf(schema, config),
      prior: prior && semanticValuesOf(schema, prior),
      stored: prior && { ...prior },
      plan: semanticValuesOf(schema, proposed),
      replace: (name) => requested.push(name),
    },
    context,
  );
  const amendments = amendmentsIn(answer ?? {}, schema, { ...change, proposed });
  const amended = { ...proposed, ...amendments };
  if (prior === null) return { planned: amended, replacedBy: [] };

  const changed = changedAttributes(schema, prior, amended);
  const forcing = changed.filter((name) => {
    const attribute = schema[name];
    return !resource.update || (attribute && forcesReplacement(attribute, prior[name], amended[name]));
  });
  if (forcing.length + requested.length > 0) {
    const planned = { ...propose(schema, config, prior, () => false), ...amendments };
    return {
      planned,
      replacedBy: replacementPaths([...forcing, ...requested], changedAttributes(schema, prior, planned)),
    };
  }
  if (changed.length === 0) return { planned: amended, replacedBy: [] };
  const updated = propose(schema, config, prior, ({ stable }) => stable);
  return { planned: { ...updated, ...amendments }, replacedBy: [] };
}

export function changedAttributes(schema: Schema, before: Values, after: Values): string[] {
  return Object.entries(schema)
    .filter(([name, attribute]) => !equivalent(attribute, before[name] ?? null, after[name] ?? null))
    .map(([name]) => name);
}

/** Returns the attributes that the plan hook changed, in the form that Terraform accepts. */
function amendmentsIn(
  answer: Partial<Values>,
  schema: Schema,
  change: Change & { proposed: Values },
): Values {
  const amendments = mapRecord(schema, (attribute, name): Value | undefined => {
    const wanted = memberOf(answer, name);
    const isEquivalentTo = (value: Value): boolean =>
      Bun.deepEquals(wanted, semanticValueOf(attribute, value));
    if (wanted === undefined || isEquivalentTo(change.proposed[name] ?? null)) return undefined;

    const prior = change.prior?.[name] ?? null;
    if (wanted !== prior && !isEquivalentTo(prior)) return wanted;
    const isFree = change.config[name] === null ? attribute.computed : prior !== null;
    return isFree ? prior : undefined;
  });
  return pickBy(amendments, (value) => value !== undefined) as Values;
}

function forcesReplacement(type: Type, before: Value = null, after: Value = null): boolean {
  if (isAttribute(type) && type.replaces) return !equivalent(type, before, after);
  const nested = nestedSchemaOf(type);
  if (!nested) return false;
  if (after === UNKNOWN)
    return Object.values(nested).some((inner) => forcesReplacement(inner, null, UNKNOWN));
  return [...membersOf(type, before), ...membersOf(type, after)].some((member) =>
    forcesReplacement(member.type, memberOf(before, member.key), memberOf(after, member.key)),
  );
}

/** Terraform ignores a replacement whose attributes did not change, so the changed ones are reported instead. */
function replacementPaths(causes: readonly string[], changed: readonly string[]): readonly string[] {
  const visible = changed.filter((name) => causes.includes(name));
  return visible.length > 0 ? visible : changed;
}
