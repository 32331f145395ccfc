import { Decoder, ExtData, encode } from "@msgpack/msgpack";
import { mapRecord } from "#support/records.ts";
import { mapMembers, type Type } from "#terraform-plugin/schema.ts";
import { isList, isRecord, LongDecimal, parseNumber, UNKNOWN, type Value } from "#terraform-plugin/value.ts";

const PLAIN_UNKNOWN = 0;
/** An unknown with hints, such as "not null", of which the kit makes no use. */
const REFINED_UNKNOWN = 12;

/** Put before each map key while decoding, because the decoder refuses the key `__proto__`. */
const KEY_GUARD = ".";

const decoder = new Decoder({
  useBigInt64: true,
  // The decoder's own conversion drops a byte order mark from the start of a long string.
  rawStrings: true,
  keyDecoder: {
    canBeCached: () => true,
    decode: (bytes, start, length) => KEY_GUARD + textOf(bytes.subarray(start, start + length)),
  },
});

export function decodeValue(type: Type, bytes: Uint8Array): Value {
  return bytes.length === 0 ? null : fromWire(type, decoder.decode(bytes));
}

export function encodeValue(type: Type, value: Value): Uint8Array {
  return encode(toWire(complete(type, value)));
}

function fromWire(type: Type, wire: unknown): Value {
  if (wire === null) return null;
  if (wire instanceof ExtData && [PLAIN_UNKNOWN, REFINED_UNKNOWN].includes(wire.type)) return UNKNOWN;
  const value =
    "element" in type || type.kind === "object" ? fromContainer(type, wire) : fromScalar(type, wire);
  if (value === undefined)
    throw new TypeError(`Terraform sent something other than the ${type.kind} expected`);
  return value;
}

function fromScalar({ kind }: Type, wire: unknown): Value | undefined {
  if (kind === "bool") return typeof wire === "boolean" ? wire : undefined;
  // A number that no 64-bit type holds exactly, such as 0.1, comes as text.
  if (wire instanceof Uint8Array) return kind === "string" ? textOf(wire) : parseNumber(textOf(wire));
  if (kind !== "number") return undefined;
  if (typeof wire === "bigint") return parseNumber(String(wire));
  if (typeof wire !== "number") return undefined;
  return Number.isInteger(wire) ? parseNumber(String(BigInt(wire))) : wire;
}

function fromContainer(type: Type, wire: unknown): Value | undefined {
  if (type.kind === "list" || type.kind === "set") {
    return isList(wire) ? wire.map((element) => fromWire(type.element, element)) : undefined;
  }
  if (!isRecord(wire) || Object.getPrototypeOf(wire) !== Object.prototype) return undefined;
  if (type.kind === "object") {
    return mapRecord(type.attributes, (attribute, name) =>
      fromWire(attribute, wire[KEY_GUARD + name] ?? null),
    );
  }
  if (type.kind !== "map") return undefined;
  return Object.fromEntries(
    Object.entries(wire).map(([key, element]) => [
      key.slice(KEY_GUARD.length),
      fromWire(type.element, element),
    ]),
  );
}

/** Terraform wants exactly the attributes of the type, in every object. */
function complete(type: Type, value: Value): Value {
  return mapMembers(type, value, (member) => complete(member.type, member.value));
}

function toWire(value: Value): unknown {
  if (value === UNKNOWN) return new ExtData(PLAIN_UNKNOWN, new Uint8Array(1));
  if (value instanceof LongDecimal) return value.digits;
  if (isList(value)) return value.map(toWire);
  if (isRecord(value)) return mapRecord(value, toWire);
  // As text, 0.1 is the 0.1 that the user wrote rather than the nearest double.
  const isFraction = typeof value === "number" && Number.isFinite(value) && !Number.isInteger(value);
  return isFraction || typeof value === "bigint" ? String(value) : value;
}

function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}
