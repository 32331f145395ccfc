import { expect, test } from "bun:test";
import { Server } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { releasedServer } from "./release.ts";

describeWith(["git"], "a function that release 0.1.20 stored", () => {
  test("keeps its version through a change of settings, and gets the present adapter when its code is saved", async () => {
    await using released = await new Server(await releasedServer()).start();
    const code = "module.exports = ({ request }) => String(request.rawBody);";
    await (await released.tenant("ann")).api("POST /functions", { name: "f", language: "nodejs", code });
    await released.stop();

    await using server = await new Server({}, released.dataDirectory).start();
    const tenant = await server.tenant("ann");
    const rawBody = () => tenant.text("/f", { method: "POST", body: "bytes" });
    expect((await tenant.api("PATCH /functions/f", { max_scale: 2 })).body).toMatchObject({
      handler_style: "fission",
      package: "f-pkg",
    });
    expect(await rawBody()).toBe("undefined");

    const { body: saved } = await tenant.api("PUT /functions/f/code", { code });
    expect(saved).toMatchObject({ route: "/f", methods: ["GET", "POST"] });
    expect(await rawBody()).toBe("bytes");
    expect((await tenant.api("PUT /functions/f/code", { code })).body.package).toBe(saved.package);
  });

  test("takes subpaths from its next deploy, if its route ends in /*", async () => {
    await using released = await new Server(await releasedServer()).start();
    const code = 'module.exports = () => "answered";';
    const fields = { name: "f", language: "nodejs", code, route: "/f/*" };
    await (await released.tenant("ann")).api("POST /functions", fields);
    await released.stop();

    await using server = await new Server({}, released.dataDirectory).start();
    const tenant = await server.tenant("ann");
    expect(await tenant.text("/f/*")).toBe("answered");
    await tenant.api("PUT /functions/f/code", { code });
    expect([await tenant.text("/f/*"), await tenant.text("/f/a")]).toEqual(["answered", "answered"]);
  });
});
