import { expect } from "bun:test";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipWriter, type ZipWriterAddDataOptions } from "@zip.js/zip.js";
import type { ProblemCode } from "#support/problem.ts";
import type { Bundle, BundleFile } from "./index.ts";

export function file(path: string, text = "", executable = false): BundleFile {
  return { path, content: new TextEncoder().encode(text), executable };
}

export function textsOf(bundle: Bundle): Record<string, string> {
  return Object.fromEntries(bundle.files.map(({ path, content }) => [path, Buffer.from(content).toString()]));
}

export async function expectRefusal(
  reading: Promise<unknown>,
  code: ProblemCode,
  text: string,
): Promise<void> {
  await expect(reading).rejects.toMatchObject({ code, message: expect.stringContaining(text) });
}

export type RawEntry = [name: string, content?: string | Uint8Array, options?: ZipWriterAddDataOptions];

/** A zip of exactly these entries, however wrong they are. */
export async function rawZip(entries: RawEntry[]): Promise<Uint8Array> {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const [name, content = "", options] of entries) {
    await writer.add(
      name,
      name.endsWith("/") ? undefined : new Uint8ArrayReader(Buffer.from(content)),
      options,
    );
  }
  return writer.close();
}
