// Finds the code in what a tenant writes through the object API.

import { Environments, Packages } from "#backends/fission/objects/kinds.ts";
import { type ArchiveLimits, isZip, readZip } from "#bundle/index.ts";
import type { ReviewedCode } from "#code-review/excerpt.ts";
import type { ApiObject, Kind } from "#store/store.ts";
import { valueAt } from "#support/json.ts";

/** An archive's URL is not among them: what it names was reviewed when it was uploaded. */
const codeFields = [
  { kind: Packages, field: "spec.source.literal", isArchive: true },
  { kind: Packages, field: "spec.deployment.literal", isArchive: true },
  { kind: Packages, field: "spec.buildcmd", isArchive: false },
  { kind: Environments, field: "spec.builder.command", isArchive: false },
];

export function mayHoldCode(kind: Kind): boolean {
  return codeFields.some((entry) => entry.kind === kind);
}

/** Each piece of code that the write adds or changes. The object has not been validated yet. */
export async function codeWritten(
  kind: Kind,
  { object, current }: { object: ApiObject; current?: ApiObject },
  limits: ArchiveLimits,
): Promise<ReviewedCode[]> {
  const pieces: ReviewedCode[] = [];
  for (const { field, isArchive } of codeFields.filter((entry) => entry.kind === kind)) {
    const value = valueAt(object, field);
    if (!value || typeof value !== "string" || value === valueAt(current, field)) continue;
    pieces.push(
      isArchive
        ? await codeInArchive(Buffer.from(value, "base64"), limits)
        : { files: [{ path: "build-command", content: Buffer.from(value) }] },
    );
  }
  return pieces;
}

/** Fission takes a zip, or one bare file. */
export async function codeInArchive(bytes: Uint8Array, limits: ArchiveLimits): Promise<ReviewedCode> {
  return isZip(bytes) ? readZip(bytes, limits) : { files: [{ path: "function", content: bytes }] };
}
