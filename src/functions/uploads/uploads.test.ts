import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { inspect } from "node:util";
import { scratchDirectory } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { sharedS3 } from "#test/s3.ts";
import { describeWith } from "#test/tools.ts";
import { type BucketOptions, UploadBucket } from "./bucket.ts";
import { UploadFolder } from "./folder.ts";
import { behavesLikeUploads } from "./uploads.suite.ts";

const zip = Buffer.from("zip");

describe("uploads in a folder", () => {
  behavesLikeUploads(async () => new UploadFolder(join(scratchDirectory(), "not", "made", "yet")));

  test("a folder that cannot be written is named by its setting", async () => {
    const uploads = new UploadFolder(join(scratchDirectory({ taken: "by a file" }), "taken"));
    await expect(uploads.put("a/b.zip", zip)).rejects.toThrow("(SLESS_UPLOAD_DIR) cannot be used: ENOTDIR");
  });
});

describeWith(["weed"], "uploads in a bucket", () => {
  const s3 = sharedS3();
  behavesLikeUploads(async () => new UploadBucket((await s3.bucket()).options));

  test("a presigned URL downloads that one upload, which nothing else does without the keys", async () => {
    const uploads = new UploadBucket((await s3.bucket()).options);
    await Promise.all([uploads.put("a/b.zip", zip), uploads.put("a/c.zip", zip)]);
    const url = uploads.presign("a/b.zip", 600);
    expect(url).toContain("X-Amz-Expires=600");
    expect(await (await fetch(url)).text()).toBe("zip");
    expect((await fetch(url.replace("b.zip", "c.zip"))).status).toBe(403);
    expect((await fetch(url, { method: "DELETE" })).status).toBe(403);
    expect((await fetch(url.split("?")[0])).status).toBe(403);
  });

  async function expectFailures(wrong: Partial<BucketOptions>, cause: string) {
    const options = { ...(await s3.bucket()).options, ...wrong };
    const uploads = new UploadBucket(options);
    const calls = [
      uploads.put("a/b", zip),
      uploads.get("a/b"),
      uploads.delete("a/b"),
      uploads.deleteAll("a/"),
    ];
    for (const error of await Promise.all(calls.map((call) => call.catch((error) => error)))) {
      expect(error).toMatchObject({ code: "unavailable", message: expect.stringContaining(cause) });
      expect(inspect(error)).not.toContain(options.secretKey);
    }
  }

  test("a wrong key is named, and never quoted", async () => {
    await expectFailures({ secretKey: "not-the-secret" }, "SLESS_S3_SECRET_KEY");
    await expectFailures({ accessKey: "nobody" }, "SLESS_S3_ACCESS_KEY");
  });

  test("a missing bucket is not taken for a missing upload", async () => {
    const uploads = new UploadBucket({ ...(await s3.bucket()).options, bucket: "never-made" });
    await expect(uploads.get("a/b")).rejects.toThrow("SLESS_S3_BUCKET");
  });

  test("a service that is away, or silent, is unavailable", async () => {
    await expectFailures({ endpoint: `http://127.0.0.1:${freePorts(1)[0]}` }, "SLESS_S3_ENDPOINT");
    const silent = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
    await expectFailures(
      { endpoint: `http://127.0.0.1:${silent.port}`, timeoutMs: 200 },
      "no answer in 0.2 s",
    );
    silent.stop(true);
  });
});
