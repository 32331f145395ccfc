import type { MessageInitShape } from "@bufbuild/protobuf";
import type { PrivateState } from "#terraform-plugin/definitions.ts";
import type { Diagnostic, Path } from "#terraform-plugin/diagnostics.ts";
import * as wire from "#terraform-plugin/gen/provider_pb.ts";
import { objectType, type Schema, type Type } from "#terraform-plugin/schema.ts";
import type { Secrets } from "#terraform-plugin/secrets.ts";
import { isRecord, type Values } from "#terraform-plugin/value.ts";
import { decodeValue, encodeValue } from "./codec.ts";

type Step = MessageInitShape<typeof wire.StepSchema>;

/** Encodes and decodes the values of one schema, and records the sensitive ones. */
export class Exchange {
  readonly #type: Type;

  constructor(
    schema: Schema,
    private readonly secrets: Secrets,
  ) {
    this.#type = objectType(schema);
  }

  unpack(packed: wire.Packed | undefined): Values | null {
    const value = packed ? decodeValue(this.#type, packed.msgpack) : null;
    this.secrets.collect(this.#type, value);
    return isRecord(value) ? value : null;
  }

  pack(values: Values | null): MessageInitShape<typeof wire.PackedSchema> {
    this.secrets.collect(this.#type, values);
    return { msgpack: encodeValue(this.#type, values) };
  }

  path(path: Path): MessageInitShape<typeof wire.PathSchema> {
    return { steps: stepsInto(this.#type, [path].flat()) };
  }

  diagnostics(diagnostics: readonly Diagnostic[]): MessageInitShape<typeof wire.DiagnosticSchema>[] {
    return diagnostics.map(({ severity, summary, detail, path }) => ({
      severity: severity === "error" ? wire.Severity.ERROR : wire.Severity.WARNING,
      summary,
      detail,
      path: path === undefined ? undefined : this.path(path),
    }));
  }
}

/** Follows a path as far as Terraform can: the elements of a set have no address. */
function stepsInto(type: Type | undefined, [key, ...rest]: readonly (string | number)[]): Step[] {
  if (key === undefined) return [];
  switch (type?.kind) {
    case "object":
      return [{ selector: { case: "attribute", value: `${key}` } }, ...stepsInto(type.attributes[key], rest)];
    case "map":
      return [{ selector: { case: "key", value: `${key}` } }, ...stepsInto(type.element, rest)];
    case "list":
      if (typeof key !== "number") return [];
      return [{ selector: { case: "index", value: BigInt(key) } }, ...stepsInto(type.element, rest)];
    default:
      return [];
  }
}

export function unpackPrivate(bytes: Uint8Array): PrivateState {
  return bytes.length === 0 ? {} : (JSON.parse(Buffer.from(bytes).toString()) ?? {});
}

export function packPrivate(privateState: PrivateState): Uint8Array {
  const json = JSON.stringify(privateState);
  return Buffer.from(json === "{}" ? "" : json);
}
