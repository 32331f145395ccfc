import type { MessageInitShape } from "@bufbuild/protobuf";
import { mapRecord } from "#support/records.ts";
import type { AnyProvider, Described } from "#terraform-plugin/definitions.ts";
import * as wire from "#terraform-plugin/gen/provider_pb.ts";
import { type Attribute, nestedSchemaOf, type Schema, type Type } from "#terraform-plugin/schema.ts";
import { schemaVersionOf } from "#terraform-plugin/upgrade.ts";

export function describeProvider<Client>(
  provider: AnyProvider<Client>,
): MessageInitShape<typeof wire.SchemasSchema> {
  return {
    provider: { block: describeBlock(provider) },
    resources: mapRecord(provider.resources, (resource) => ({
      version: BigInt(schemaVersionOf(resource)),
      block: describeBlock(resource),
    })),
    dataSources: mapRecord(provider.dataSources ?? {}, (dataSource) => ({
      block: describeBlock(dataSource),
    })),
    capabilities: { getProviderSchemaOptional: true },
  };
}

function describeBlock({
  description,
  schema,
}: Described<Schema>): MessageInitShape<typeof wire.BlockSchema> {
  const members = Object.entries(schema);
  return {
    description,
    markup: wire.Markup.MARKDOWN,
    attributes: members.filter(([, member]) => !member.block).map(describeAttribute),
    blocks: members
      .filter(([, member]) => member.block)
      .map(([name, member]) => ({
        name,
        nesting: nestingOf(member),
        block: describeBlock({ description: member.description, schema: nestedSchemaOf(member) ?? {} }),
      })),
  };
}

function describeAttribute([name, attribute]: [string, Attribute]): MessageInitShape<
  typeof wire.AttributeSchema
> {
  const { description, required, optional, computed, sensitive } = attribute;
  const common = { name, description, markup: wire.Markup.MARKDOWN, required, optional, computed, sensitive };
  const nested = nestedSchemaOf(attribute);
  if (!nested) return { ...common, type: Buffer.from(JSON.stringify(typeExpressionOf(attribute))) };
  const attributes = Object.entries(nested).map(describeAttribute);
  return { ...common, nested: { nesting: nestingOf(attribute), attributes } };
}

function nestingOf({ kind }: Type): wire.Nesting {
  if (kind === "object") return wire.Nesting.SINGLE;
  return kind === "map" ? wire.Nesting.MAP : wire.Nesting.LIST;
}

function typeExpressionOf(type: Type): unknown {
  if (type.kind === "object") return ["object", mapRecord(type.attributes, typeExpressionOf)];
  return "element" in type ? [type.kind, typeExpressionOf(type.element)] : type.kind;
}
