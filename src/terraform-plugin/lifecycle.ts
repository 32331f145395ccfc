import { mapRecord } from "#support/records.ts";
import { conform } from "./conform.ts";
import type { AnyDataSource, AnyResource, Context, ResourceContext } from "./definitions.ts";
import { DiagnosticError } from "./diagnostics.ts";
import { type Change, changedAttributes } from "./planning.ts";
import { propose } from "./proposal.ts";
import type { Schema } from "./schema.ts";
import { keepPriorSpelling, resolveUnknowns, semanticValuesOf } from "./semantic-equality.ts";
import { memberOf, type Value, type Values } from "./value.ts";

interface Application extends Change {
  readonly planned: Values;
  /** Receives the state to record should the change fail from here on. */
  checkpoint(state: Values): void;
}

/** Creates or updates, and gives the new state. */
export async function applyChange<Client>(
  resource: AnyResource<Client>,
  { config, prior, planned, checkpoint }: Application,
  context: ResourceContext<Client>,
): Promise<Values> {
  const { schema } = resource;
  if (prior && changedAttributes(schema, prior, planned).length === 0) return planned;

  const known = fulfil(schema, planned, {});
  const request = {
    planned: semanticValuesOf(schema, known),
    config: semanticValuesOf(schema, config),
    checkpoint: (values: Partial<Values> = {}) => checkpoint(overlay(schema, prior ?? known, values)),
  };
  const result = prior
    ? await resource.update?.({ ...request, prior: semanticValuesOf(schema, prior) }, context)
    : await resource.create(request, context);
  // The object exists now, so it must reach the state even if the result turns out to be malformed.
  if (!prior) checkpoint(known);
  return fulfil(schema, planned, result ?? {});
}

/** The current state, or null if the object is gone. */
export async function refresh<Client>(
  resource: AnyResource<Client>,
  state: Values,
  context: ResourceContext<Client>,
): Promise<Values | null> {
  const found = await resource.read(semanticValuesOf(resource.schema, state), context);
  return found === undefined ? null : overlay(resource.schema, state, found);
}

export async function importState<Client>(
  resource: AnyResource<Client>,
  id: string,
  context: ResourceContext<Client>,
): Promise<Values> {
  if (!resource.import) throw new DiagnosticError("Cannot import", "This type of resource has no import.");
  const found = await resource.import(id, context);
  return mapRecord(resource.schema, (attribute, name) =>
    keepPriorSpelling(attribute, null, conform(attribute, memberOf(found, name), [name])),
  );
}

export async function readData<Client>(
  dataSource: AnyDataSource<Client>,
  config: Values,
  context: Context<Client>,
): Promise<Values> {
  const { schema } = dataSource;
  const result = await dataSource.read(semanticValuesOf(schema, config), context);
  const planned = propose(schema, config, null, () => false);
  return fulfil(schema, planned, result);
}

function fulfil(schema: Schema, planned: Values, result: Partial<Values>): Values {
  return mapRecord(schema, (attribute, name) =>
    resolveUnknowns(attribute, planned[name] ?? null, conform(attribute, memberOf(result, name), [name])),
  );
}

function overlay(schema: Schema, state: Values, reported: Partial<Values>): Values {
  return mapRecord(schema, (attribute, name): Value => {
    const stored = state[name] ?? null;
    const value = memberOf(reported, name);
    return value === undefined
      ? stored
      : keepPriorSpelling(attribute, stored, conform(attribute, value, [name]));
  });
}
