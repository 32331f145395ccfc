import { expect, test } from "bun:test";
import { Secrets } from "#store/core-kinds.ts";
import { annotations } from "#store/labels.ts";
import { modify } from "#store/writes.ts";
import { workspaceFor } from "#test/scenario.ts";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { codeOfEditions, everyResource, lifeCycle } from "./every-resource.ts";
import { ignoringSecret, nodeEnvironment } from "./hcl.ts";

const server = sharedServer();

describeWith(["terraform"], "on a platform", () => {
  test("every resource is created, updated, drifted, lost, imported and destroyed", async () => {
    await lifeCycle(await server.tenant(), { onCluster: false });
  });

  test("every kind has a data source by name and as a list, which agree with the resource and hold no secret", async () => {
    const tenant = await server.tenant();
    const made = workspaceFor(tenant);
    made.write({ "main.tf": everyResource(2, { onCluster: false }), ...codeOfEditions("base") });
    made.environment.TF_LOG = "TRACE";
    const log = await made.apply();
    for (const secret of [tenant.token, "secret-value", btoa("secret-value")])
      expect(log).not.toContain(secret);

    const resources = Object.entries(made.resources).map(([address, state]) => [
      ...address.split("."),
      state,
    ]);
    const types = [...new Set(resources.map(([type]) => type))];
    const reader = workspaceFor(tenant);
    reader.write({
      "main.tf": [
        ...resources.map(
          ([type, label, { name }]) =>
            `data "${type}" "${label}" { name = "${name}" }\noutput "${type}_${label}" { value = data.${type}.${label} }`,
        ),
        ...types.map(
          (type) =>
            `data "${type.replace(/y$/, "ie")}s" "all" {}\noutput "${type}" { value = data.${type.replace(/y$/, "ie")}s.all.items }`,
        ),
        'data "fission_environments" "chosen" { labels = { edition = "2" } }\noutput "chosen" { value = data.fission_environments.chosen.names }',
      ].join("\n"),
    });
    await reader.apply();

    expect(types).toHaveLength(11);
    for (const [type, label, state] of resources) {
      const found = reader.output(`${type}_${label}`);
      expect(found).toMatchObject({ id: state.id, uid: state.uid });
      expect(reader.output(type)).toContainEqual(found);
    }
    expect(reader.output("fission_package_it").source_hash).toBe(
      made.resources["fission_package.it"].source_hash,
    );
    expect(reader.output("fission_simple_function")).toMatchObject([
      { name: "simple", memory_mb: 128, env_vars: { A: "b" } },
    ]);
    expect(reader.output("fission_secret_it").keys).toEqual(["password"]);
    expect(reader.output("chosen")).toEqual(["it"]);
    expect(reader.stateText).not.toContain("secret-value");

    reader.write({ "main.tf": 'data "fission_function" "it" { name = "absent" }' });
    expect(await reader.fail("plan")).toContain(`${tenant.namespace}/absent does not exist`);
  });

  test("a Secret's values that were changed outside are never overwritten under ignore_changes", async () => {
    const tenant = await server.tenant();
    const terraform = workspaceFor(tenant);
    terraform.write({ "main.tf": ignoringSecret("data", "1") });
    await terraform.apply();
    const rotated = await modify(tenant.store, Secrets, tenant.key("it"), (secret) =>
      Object.assign(secret, { data: { a: btoa("rotated"), b: btoa("1") } }),
    );
    terraform.write({ "main.tf": ignoringSecret("data", "2") });
    await terraform.apply();
    terraform.write({ "main.tf": ignoringSecret('data["a"]', "3") });
    expect(await terraform.fail("apply", "-auto-approve")).toContain("a cannot be read back from a platform");

    const { metadata } = await tenant.store.get(Secrets, tenant.key("it"));
    expect(metadata.labels).toEqual({ edition: "2" });
    expect(metadata.annotations[annotations.dataRevision]).toBe(
      rotated.metadata.annotations[annotations.dataRevision],
    );
  });

  test("a refused token is an error that does not quote it, and a local one is never sent to the identity API", async () => {
    const tenant = await server.tenant();
    const asked: (string | null)[] = [];
    using identity = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      fetch: ({ headers }) => new Response(null, { status: asked.push(headers.get("authorization")) && 401 }),
    });
    const terraform = workspaceFor(tenant);
    terraform.write({
      "main.tf": `provider "fission" { nubes_endpoint = "${identity.url}" }${nodeEnvironment()}`,
    });
    terraform.environment.FISSION_TOKEN = ` ${tenant.token}\n`;
    await terraform.succeed("plan");

    Object.assign(terraform.environment, { FISSION_TOKEN: "a-foreign-token", TF_LOG: "TRACE" });
    const output = await terraform.fail("plan");
    expect(output).toContain("refused the token (401)");
    expect(output).not.toContain("a-foreign-token");
    expect(asked).toEqual(["Bearer a-foreign-token"]);
  });
});
