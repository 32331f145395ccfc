// How bytes and bundles cross between threads. Cloning 20,000 files would stall a thread as long as hashing them does,
// so they cross in shared memory, and a thread makes objects for the files only if it asks for them.
import { setImmediate } from "node:timers/promises";
import type { Bundle, BundleFile } from "#bundle/bundle.ts";

interface PackedBundle {
  packedHash: string;
  /** Joined by NUL, which no path holds. */
  paths: Uint8Array;
  sizes: Uint32Array;
  executable: Uint8Array;
  contents: Uint8Array;
}

/** Copying this much takes a fraction of a millisecond. */
const COPY_BYTES = 256 * 1024;

/** The shared form of what has crossed before, so that it crosses again for nothing. Neither is ever changed. */
const packedBundles = new WeakMap<object, PackedBundle>();
const sharedCopies = new WeakMap<Uint8Array, Uint8Array>();

/** A value that `postMessage` can send without copying any code. */
export async function packed(value: unknown): Promise<unknown> {
  if (value instanceof Uint8Array) return shared(value);
  if (isBundle(value)) return packedBundles.get(value) ?? packBundle(value);
  if (!holdsCode(value)) return value;
  if (Array.isArray(value)) return Array.fromAsync(value, packed);
  return Object.fromEntries(
    await Array.fromAsync(Object.entries(value), async ([key, member]) => [key, await packed(member)]),
  );
}

export function unpacked(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(unpacked);
  if (!isPlain(value)) return value;
  if ("contents" in value && value.contents instanceof Uint8Array && "packedHash" in value)
    return unpackBundle(value as PackedBundle);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, unpacked(member)]));
}

/** How much code a value holds. It lists no bundle that has crossed, since that would be work already. */
export function amountIn(value: unknown): { files: number; bytes: number } {
  if (value instanceof Uint8Array || typeof value === "string") return { files: 0, bytes: value.length };
  if (typeof value !== "object" || value === null) return { files: 0, bytes: 0 };
  const known = packedBundles.get(value);
  if (known) return { files: known.sizes.length, bytes: known.contents.length };
  const amount = { files: "content" in value ? 1 : 0, bytes: 0 };
  for (const { files, bytes } of Object.values(value).map(amountIn)) {
    amount.files += files;
    amount.bytes += bytes;
  }
  return amount;
}

function holdsCode(value: unknown): value is object {
  if (value instanceof Uint8Array || isBundle(value)) return true;
  return (Array.isArray(value) || isPlain(value)) && Object.values(value).some(holdsCode);
}

function isPlain(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

function isBundle(value: unknown): value is Bundle {
  if (!isPlain(value)) return false;
  return packedBundles.has(value) || ("hash" in value && "files" in value && Array.isArray(value.files));
}

async function shared(bytes: Uint8Array): Promise<Uint8Array> {
  if (bytes.buffer instanceof SharedArrayBuffer) return bytes;
  const copy = sharedCopies.get(bytes) ?? (await joined([bytes]));
  sharedCopies.set(bytes, copy);
  return copy;
}

/** Copies the parts into shared memory, and lets the event loop run meanwhile. */
export async function joined(parts: readonly Uint8Array[]): Promise<Uint8Array> {
  const whole = new Uint8Array(new SharedArrayBuffer(parts.reduce((sum, part) => sum + part.length, 0)));
  let [filled, pausedAt] = [0, 0];
  for (const part of parts) {
    for (let start = 0; start < part.length; start += COPY_BYTES) {
      const slice = part.subarray(start, start + COPY_BYTES);
      whole.set(slice, filled);
      filled += slice.length;
      if (filled - pausedAt < COPY_BYTES) continue;
      pausedAt = filled;
      await setImmediate();
    }
  }
  return whole;
}

async function packBundle(bundle: Bundle): Promise<PackedBundle> {
  const { files, hash } = bundle;
  const pack = {
    packedHash: hash,
    paths: await joined([Buffer.from(files.map(({ path }) => path).join("\0"))]),
    sizes: Uint32Array.from(files, ({ content }) => content.length),
    executable: Uint8Array.from(files, ({ executable }) => Number(executable)),
    contents: await joined(files.map(({ content }) => content)),
  };
  packedBundles.set(bundle, pack);
  return pack;
}

function unpackBundle(pack: PackedBundle): Bundle {
  let files: BundleFile[] | undefined;
  const bundle = {
    hash: pack.packedHash,
    get files(): BundleFile[] {
      files ??= filesIn(pack);
      return files;
    },
  };
  packedBundles.set(bundle, pack);
  return bundle;
}

function filesIn({ paths, sizes, executable, contents }: PackedBundle): BundleFile[] {
  const names = Buffer.from(paths).toString().split("\0");
  let end = 0;
  return Array.from(sizes, (size, index) => {
    end += size;
    return {
      path: names[index] ?? "",
      content: contents.subarray(end - size, end),
      executable: executable[index] === 1,
    };
  });
}
