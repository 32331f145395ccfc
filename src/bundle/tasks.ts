// The work on archives that a server does in its code thread.
import { sha256Hex } from "#support/sha256.ts";
import type { Bundle } from "./bundle.ts";
import type { ArchiveLimits } from "./limits.ts";
import { bundleOfZip, type ReadOptions, type UserZip, unpackUserZip } from "./read.ts";
import { task, unzippingTask } from "./thread/task.ts";
import { writeZip } from "./zip.ts";

const unzip = unzippingTask("unzip", bundleOfZip);
const unzipUsers = unzippingTask("unzipUsers", (bytes, limits, excludes: ReadOptions["excludes"]) =>
  unpackUserZip(bytes, { limits, excludes }),
);

/** Exactly what the zip holds; the inverse of `zipOf`. */
export function readZip(bytes: Uint8Array, limits?: ArchiveLimits): Promise<Bundle> {
  return unzip(bytes, limits);
}

/** Reads a user's zip, with the same result as reading the folder that was zipped. */
export async function readUserZip(bytes: Uint8Array, options?: ReadOptions): Promise<Bundle> {
  return (await openUserZip(bytes, options)).bundle;
}

/** Like `readUserZip`, and tells what it has left out. */
export function openUserZip(bytes: Uint8Array, { limits, excludes }: ReadOptions = {}): Promise<UserZip> {
  return unzipUsers(bytes, limits, excludes);
}

export const zipOf = task("zip", (code: Bundle) => writeZip(code.files));

/** SHA-256, in hex. */
export const checksumOf = task("checksum", (bytes: Uint8Array) => sha256Hex(bytes));
