// A schema as the Terraform Registry shows one: attributes by who sets them, then each nested schema.
import { type Attribute, nestedSchemaOf, type Schema, type Type } from "#terraform-plugin/schema.ts";

const groups = ["Required", "Optional", "Read-Only"] as const;

const typeNames = {
  string: "String",
  number: "Number",
  bool: "Boolean",
  object: "Object",
  list: "List",
  set: "Set",
  map: "Map",
};

/** Paragraphs of Markdown. `path` leads to a nested schema. */
export function schemaMarkdown(schema: Schema, path: string[] = []): string[] {
  const attributes = Object.entries(schema).sort(([a], [b]) => (a < b ? -1 : 1));
  const lists = groups.flatMap((group) => {
    const lines = attributes
      .filter(([, attribute]) => groupOf(attribute) === group)
      .map(([name, attribute]) => lineOf(attribute, [...path, name]));
    return lines.length === 0 ? [] : [path.length === 0 ? `### ${group}` : `${group}:`, lines.join("\n")];
  });
  const nested = attributes.flatMap(([name, attribute]) => {
    const inner = nestedSchemaOf(attribute);
    const innerPath = [...path, name];
    if (!inner) return [];
    return [
      `<a id="${anchorOf(attribute, innerPath)}"></a>`,
      `### Nested Schema for \`${innerPath.join(".")}\``,
      ...schemaMarkdown(inner, innerPath),
    ];
  });
  return [...lists, ...nested];
}

function groupOf({ required, optional }: Attribute): (typeof groups)[number] {
  if (required) return "Required";
  return optional ? "Optional" : "Read-Only";
}

function lineOf(attribute: Attribute, path: string[]): string {
  const { description, sensitive, replaces } = attribute;
  const choices = choicesOf(attribute)?.map((choice) => `\`${choice}\``);
  return [
    `- \`${path.at(-1)}\` (${typeNameOf(attribute)}${sensitive ? ", Sensitive" : ""})`,
    description,
    choices && `${"element" in attribute ? "Each is one" : "One"} of ${choices.join(", ")}.`,
    attribute.default !== undefined && `Defaults to \`${JSON.stringify(attribute.default)}\`.`,
    replaces && "Changing it forces replacement.",
    nestedSchemaOf(attribute) && `(see [below for nested schema](#${anchorOf(attribute, path)}))`,
  ]
    .filter(Boolean)
    .join(" ");
}

function typeNameOf(attribute: Attribute): string {
  if (!nestedSchemaOf(attribute)) return plainTypeNameOf(attribute);
  const form = attribute.block ? "Block" : "Attributes";
  return attribute.kind === "object" ? form : `${form} ${typeNames[attribute.kind]}`;
}

function plainTypeNameOf(type: Type): string {
  return typeNames[type.kind] + ("element" in type ? ` of ${plainTypeNameOf(type.element)}` : "");
}

function choicesOf(type: Type): readonly string[] | undefined {
  if ("element" in type) return choicesOf(type.element);
  return type.kind === "string" ? type.choices : undefined;
}

function anchorOf({ block }: Attribute, path: string[]): string {
  return [block ? "nestedblock" : "nestedatt", ...path].join("--");
}
