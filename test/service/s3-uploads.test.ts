import { expect, test } from "bun:test";
import { writeZip } from "#bundle/index.ts";
import { eventually } from "#test/eventually.ts";
import { sharedS3 } from "#test/s3.ts";
import { bundleOfTree, Server } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";

describeWith(["weed"], "sless up with a bucket", () => {
  const s3 = sharedS3();

  test("an upload is stored there until it runs, and a delete leaves the bucket empty", async () => {
    const bucket = await s3.bucket();
    await using server = await new Server(bucket.settings).start();
    const tenant = await server.tenant();
    async function v1(route: string, body?: string | Uint8Array) {
      const [method, path] = route.split(" ");
      const url = `${server.url}/v1/namespaces/${tenant.namespace}${path}`;
      const response = await fetch(url, { method, headers: tenant.authorization, body });
      expect(response.ok, await response.text()).toBe(true);
    }

    await v1("POST /ensure");
    await v1("POST /services", JSON.stringify({ name: "hello", runtime: "nodejs" }));
    for (const word of ["first", "second"]) {
      const { files } = bundleOfTree({ "handler.js": `exports.handle = () => ({ word: "${word}" });` });
      await v1("POST /services/hello/upload", await writeZip(files));
      await eventually(async () => expect(await tenant.text("/hello")).toContain(word), 60_000);
      await eventually(async () => expect(await bucket.keys()).toEqual([]));
    }
    await v1("POST /services/hello/upload", await writeZip(bundleOfTree({ "handler.js": "(;" }).files));
    expect(await bucket.keys()).toHaveLength(1);

    await v1("DELETE /services/hello");
    await eventually(async () => expect(await bucket.keys()).toEqual([]));
    expect(server.log).not.toContain(bucket.options.secretKey);
  });
});
