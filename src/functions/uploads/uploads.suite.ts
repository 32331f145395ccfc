import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { MB } from "#support/bodies.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { Uploads } from "./uploads.ts";

const bytesOf = (text: string) => new TextEncoder().encode(text);
const missing = { code: "not_found" };

/** What every implementation of `Uploads` does. `open` gives an empty one. */
export function behavesLikeUploads(open: () => Promise<Uploads>) {
  test.each([0, 1, 12 * MB])("gives back the %d bytes that were put", async (size) => {
    const uploads = await open();
    const bytes = randomBytes(size);
    await uploads.put("tenant/hello/1.zip", bytes);
    expect(sha256Hex(await uploads.get("tenant/hello/1.zip"))).toBe(sha256Hex(bytes));
  });

  test("a second put replaces the first", async () => {
    const uploads = await open();
    await uploads.put("a/b.zip", bytesOf("the longer first"));
    await uploads.put("a/b.zip", bytesOf("second"));
    expect(await uploads.get("a/b.zip")).toEqual(bytesOf("second"));
  });

  test("what was never put, or was deleted, is not found, and may be deleted again", async () => {
    const uploads = await open();
    await expect(uploads.get("a/b.zip")).rejects.toMatchObject(missing);
    await uploads.put("a/b.zip", bytesOf("b"));
    await expect(uploads.get("a/b.zip/c")).rejects.toMatchObject(missing);
    await uploads.delete("a/b.zip");
    await expect(uploads.get("a/b.zip")).rejects.toMatchObject(missing);
    await uploads.delete("a/b.zip");
    await uploads.deleteAll("nothing/here/");
  });

  test("deleteAll takes every key under the prefix, over several pages, and no neighbour", async () => {
    const uploads = await open();
    const doomed = Array.from({ length: 120 }, (_, index) => `t/fn/${index % 2 ? "deep/" : ""}${index}.zip`);
    const kept = ["t/fn-2/0.zip", "t/fn.zip", "u/fn/0.zip"];
    await Promise.all([...doomed, ...kept].map((key) => uploads.put(key, bytesOf(key))));
    await uploads.deleteAll("t/fn/");
    for (const key of doomed) await expect(uploads.get(key)).rejects.toMatchObject(missing);
    for (const key of kept) expect(await uploads.get(key)).toEqual(bytesOf(key));
  });

  test("a key that could mean another place is refused", async () => {
    const uploads = await open();
    const invalid = { code: "invalid" };
    await uploads.put("a/b.zip", bytesOf("b"));
    for (const key of ["", ".", "../b", "c/../a", "/nowhere", "a//b", "a\\b", "a?acl", "a%2Fb", "a\n"]) {
      await expect(uploads.put(key, bytesOf("x"))).rejects.toMatchObject(invalid);
      await expect(uploads.get(key)).rejects.toMatchObject(invalid);
      await expect(uploads.delete(key)).rejects.toMatchObject(invalid);
    }
    for (const prefix of ["", "/", "a", "./", "c/../a/"])
      await expect(uploads.deleteAll(prefix)).rejects.toMatchObject(invalid);
    expect(await uploads.get("a/b.zip")).toEqual(bytesOf("b"));
  });
}
