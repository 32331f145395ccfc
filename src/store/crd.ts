import { z } from "zod";
import { mapRecord, pickBy } from "#support/records.ts";
import type { Kind } from "./store.ts";

/** The dialect of OpenAPI that Kubernetes calls structural: every node has one type. */
export interface StructuralSchema {
  type?: string;
  description?: string;
  default?: unknown;
  nullable?: boolean;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  items?: StructuralSchema;
  properties?: Record<string, StructuralSchema>;
  additionalProperties?: StructuralSchema;
  required?: string[];
  "x-kubernetes-int-or-string"?: boolean;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
}

/** A column of `kubectl get`. */
export interface PrinterColumn {
  name: string;
  type: "string" | "integer" | "boolean" | "date";
  jsonPath: string;
}

export interface CustomResource {
  kind: Kind;
  spec: z.ZodType;
  status?: z.ZodType;
  /** Whether the status is written only through `/status`. */
  statusSubresource?: boolean;
  columns?: PrinterColumn[];
  /** Names under which `kubectl get` lists several kinds at once. */
  categories?: string[];
  /** Makes its names DNS labels of at most this length. */
  longestName?: number;
}

export interface CustomResourceDefinition {
  apiVersion: "apiextensions.k8s.io/v1";
  kind: "CustomResourceDefinition";
  metadata: { name: string };
  spec: {
    group: string;
    scope: "Namespaced" | "Cluster";
    names: { kind: string; plural: string; categories?: string[] };
    versions: {
      name: string;
      served: boolean;
      storage: boolean;
      schema: { openAPIV3Schema: StructuralSchema };
      subresources?: { status?: object };
      additionalPrinterColumns?: PrinterColumn[];
    }[];
  };
}

type JsonSchema = z.core.JSONSchema.JSONSchema;

export function definitionOf(resource: CustomResource): CustomResourceDefinition {
  const { apiVersion, kind, plural } = resource.kind;
  const [group = "", version = ""] = apiVersion.split("/");
  const { spec, status } = resource;
  const root = z.object({ spec, ...(status && { status: status.optional() }) });
  const schema = structural(z.toJSONSchema(root, { io: "input" }));
  if (resource.longestName) {
    const name = {
      type: "string",
      maxLength: resource.longestName,
      pattern: "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$",
    };
    schema.properties = { metadata: { type: "object", properties: { name } }, ...schema.properties };
  }
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural, categories: resource.categories },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          schema: { openAPIV3Schema: schema },
          subresources: resource.statusSubresource ? { status: {} } : undefined,
          additionalPrinterColumns: resource.columns,
        },
      ],
    },
  };
}

/** Refinements and patterns are not carried over: Kubernetes runs neither our code nor JavaScript's regexes. */
function structural(node: JsonSchema): StructuralSchema {
  const { description, minimum, maximum, minLength, maxLength } = node;
  const notes = { description, default: node.default, minimum, maximum, minLength, maxLength };
  return pickBy({ ...notes, ...shapeOf(node) }, (value) => value !== undefined);
}

function shapeOf(node: JsonSchema): StructuralSchema {
  const { type } = node;
  const alternatives = Array.isArray(type)
    ? type.map((one) => ({ ...node, type: one }))
    : (node.anyOf ?? node.oneOf);
  if (alternatives) return unionOf(alternatives.map(structural));
  if (typeof type !== "string") return { "x-kubernetes-preserve-unknown-fields": true };
  if (type === "array") return { type, items: structural(Object(node.items)) };
  if (type === "object") return objectOf(node);
  return { type, enum: node.const === undefined ? node.enum : [node.const] };
}

function objectOf({ properties, additionalProperties, required }: JsonSchema): StructuralSchema {
  if (properties)
    return { type: "object", properties: mapRecord(properties, (it) => structural(Object(it))), required };
  const values = structural(Object(additionalProperties));
  return values.type || values["x-kubernetes-int-or-string"]
    ? { type: "object", additionalProperties: values }
    : { type: "object", "x-kubernetes-preserve-unknown-fields": true };
}

function unionOf(alternatives: StructuralSchema[]): StructuralSchema {
  const present = alternatives.filter(({ type }) => type !== "null");
  if (present.length < alternatives.length) return { ...unionOf(present), nullable: true };
  const [first = {}] = present;
  if (present.length === 1) return first;

  const types = [...new Set(present.map(({ type }) => type))].sort().join(" or ");
  if (types === "integer or string") return { "x-kubernetes-int-or-string": true };
  if (types !== "string") throw new TypeError(`A CRD cannot describe a union of ${types}.`);
  const isClosed = present.every((alternative) => alternative.enum);
  return { type: "string", enum: isClosed ? present.flatMap((each) => each.enum ?? []) : undefined };
}
