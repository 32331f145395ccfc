// Custom domains through each door, on one machine with no certificate authority.
import { expect, test } from "bun:test";
import { sharedDns } from "#test/dns.ts";
import { eventually } from "#test/eventually.ts";
import { scenario } from "#test/scenario.ts";
import { runSless, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { NODE, resource, returning } from "../provider/sless-hcl.ts";
import { answerAt, deployNamed, domainOnce } from "./domains.ts";

describeWith(["pebble-challtestsrv"], "custom domains", () => {
  const dns = sharedDns();
  const server = sharedServer({
    SLESS_DNS_SERVERS: dns.address,
    SLESS_APPS_DOMAIN: "apps.cloud.test",
    SLESS_MAX_DOMAINS: "2",
  });
  const at = (host: string, path?: string) => answerAt(server.url, host, path);

  async function tenantWith(...names: string[]) {
    const tenant = await server.tenant();
    for (const name of names) await deployNamed(tenant, name);
    return tenant;
  }

  test("a host is served only once DNS proves it, says what it waits for, and then hides the console", async () => {
    const ann = await tenantWith("shop", "blog");
    const added = await ann.api("POST /domains", { host: "Bücher.Example.Test.", function: "shop" });
    const host = "xn--bcher-kva.example.test";
    const [proof, address] = added.body.dns;
    expect(added).toMatchObject({ status: 201, body: { host, state: "waiting_for_dns", url: null } });
    expect(added.body.message).toContain(`${proof.name}, with the value ${proof.value}`);
    expect(address).toEqual({ type: "A", name: host, value: "127.0.0.1" });
    await dns.publishText({ ...proof, value: "another" });
    await Bun.sleep(1500);
    expect(await at(host)).toBe("404");

    await dns.publishText(proof);
    await domainOnce(ann, host, { state: "ready", message: null });
    for (const path of ["/", "/console/", "/console/operator", "/health", `/fn/${ann.namespace}/blog`])
      expect(await at(host, path)).toBe(`shop http://${host}${path}`);

    await ann.api(`PATCH /domains/${host}`, { function: "blog" });
    await eventually(async () => expect(await at(host)).toStartWith("blog "));
    await ann.api("PATCH /functions/blog", { route: null });
    await domainOnce(ann, host, {
      state: "waiting_for_function",
      message: expect.stringContaining("no route"),
    });
    await ann.api("DELETE /functions/blog");
    await domainOnce(ann, host, {
      state: "waiting_for_function",
      message: expect.stringContaining("not deployed"),
    });
    expect(await at(host, "/console/")).toBe("404");
  });

  test("a host has one holder, which only DNS can change, and it goes with its tenant", async () => {
    const [ann, bob] = [await tenantWith("a"), await tenantWith("b")];
    const host = "wanted.example.test";
    const claims = await Promise.all([
      ann.api("POST /domains", { host, function: "a" }),
      bob.api("POST /domains", { host, function: "b" }),
    ]);
    expect(claims.map(({ status }) => status).sort()).toEqual([201, 409]);
    const [holder, rival] =
      claims[0].status === 201
        ? [
            [ann, "a"],
            [bob, "b"],
          ]
        : [
            [bob, "b"],
            [ann, "a"],
          ];
    const [proof] = claims.find(({ status }) => status === 201).body.dns;
    await dns.publishText(proof);
    await domainOnce(holder[0], host, { state: "ready" });

    const claim = () => rival[0].api("POST /domains", { host: host.toUpperCase(), function: rival[1] });
    const rivals = { ...proof, value: /sless-\w{32}/.exec((await claim()).body.error)[0] };
    for (const route of [`GET /domains/${host}`, `DELETE /domains/${host}`])
      expect((await rival[0].api(route)).status).toBe(404);
    await dns.publishText(rivals);
    expect((await claim()).status).toBe(409);
    expect(await at(host)).toStartWith(`${holder[1]} `);

    await dns.clearText(proof);
    await dns.publishText(rivals);
    expect((await claim()).status).toBe(201);
    await eventually(async () => expect(await at(host)).toStartWith(`${rival[1]} `));
    expect((await holder[0].api("GET /domains")).body).toEqual([]);

    await runSless(["tenants", "delete", rival[0].namespace, "--yes", "--data-dir", server.dataDirectory]);
    await eventually(async () =>
      expect((await holder[0].api("POST /domains", { host, function: holder[1] })).status).toBe(201),
    );
  });

  test("what is no host, the platform's own, a missing function and one too many are refused by name", async () => {
    const ann = await tenantWith("f");
    const refusalOf = async (host: unknown, name = "f") => {
      const { status, body } = await ann.api("POST /domains", { host, function: name });
      return `${status} ${body.error}`;
    };
    for (const host of [
      "https://a.test",
      "a.test:80",
      "a.test/x",
      "a",
      "a b.test",
      "a..test",
      "-a.test",
      "",
      "a.test\r\nx: y",
    ])
      expect(await refusalOf(host)).toStartWith("400 host must be a host's full name");
    expect(await refusalOf("*.a.test")).toContain("wildcard");
    for (const host of ["127.0.0.1", "0x7f.1"]) expect(await refusalOf(host)).toContain("not an address");
    for (const host of [
      "apps.cloud.test",
      "x.y.APPS.cloud.test",
      "a.localhost",
      "sless.sless.svc.cluster.local",
    ])
      expect(await refusalOf(host)).toMatch(/^403 .* platform's own/);
    expect(await refusalOf(undefined)).toStartWith("400 host");
    expect(await refusalOf("a.test", "missing")).toStartWith("404 The function");
    for (const host of ["one.test", "two.test"]) expect(await refusalOf(host)).toStartWith("201");
    expect(await refusalOf("one.test")).toStartWith("409 You have one.test already");
    expect(await refusalOf("three.test")).toContain("SLESS_MAX_DOMAINS");
  });

  test("the command line adds, waits for, lists and removes one", async () => {
    const ann = await tenantWith("shop");
    const sless = (...args: string[]) =>
      runSless(["domains", ...args], { SLESS_ENDPOINT: server.url, SLESS_API_TOKEN: ann.token });
    const [, name, value] = /^TXT +(\S+) +(\S+)/m.exec(
      (await sless("add", "cli.example.test", "shop")).stdout,
    );
    expect((await sless("list")).stdout).toMatch(
      /cli.example.test +shop +waiting_for_dns +It waits for a TXT/,
    );
    await dns.publishText({ name, value });
    const { status, stdout } = await sless("add", "cli.example.test", "shop", "--wait");
    expect([status, stdout]).toEqual([0, `http://cli.example.test:${new URL(server.url).port}\n`]);
    expect(await sless("remove", "CLI.example.test")).toMatchObject({ status: 0 });
    expect([await at("cli.example.test"), (await sless("list", "--json")).stdout]).toEqual(["404", "[]\n"]);
    expect(await sless("remove", "../functions/shop")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("full name"),
    });
  });

  for (const tool of ["terraform", "tofu"] as const)
    describeWith([tool], tool, () => {
      test("sless_domain gives the records, waits, moves in place, and undoes a removal", async () => {
        const ann = await server.tenant();
        const host = `${tool}.example.test`;
        const hcl = (
          target: string,
          wait = "null",
        ) => `${resource("service", "one", NODE)}${resource("service", "two", NODE)}
          resource "sless_domain" "it" {\n host = "${host.toUpperCase()}"\n function = sless_service.${target}.name\n wait = ${wait}\n}`;
        const updated = { "sless_domain.it": "update" };
        await scenario(ann, {
          tool,
          provider: "sless",
          notImported: ["wait", "host", "state", "message", "url", "image_ref"],
          steps: [
            {
              hcl: hcl("one"),
              files: returning('"hello"'),
              says: [/is not ready yet/],
              check: async ({ resources }) =>
                expect(await at(new URL(resources["sless_service.one"].app_url).host)).toBe('"hello"'),
            },
            { hcl: hcl("one", '"1s"'), fails: true, says: [/not ready after 1s/, /TXT record/] },
            {
              hcl: hcl("two", '"1m"'),
              before: ({ resources: { "sless_domain.it": it } }) =>
                dns.publishText({ name: it.txt_name, value: it.txt_value }),
              actions: updated,
              async check({ resources }) {
                expect(resources["sless_domain.it"]).toMatchObject({
                  state: "ready",
                  function: "two",
                  target_type: "A",
                });
                expect(await at(host)).toBe('"hello"');
              },
            },
            { before: () => ann.api(`DELETE /domains/${host}`), actions: { "sless_domain.it": "create" } },
          ],
        });
        expect((await ann.api("GET /domains")).body).toEqual([]);
      });
    });
});
