import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  Canaries,
  Environments,
  Functions,
  HttpTriggers,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import { Secrets } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import { modify } from "#store/writes.ts";
import { silentLog } from "#support/log.ts";
import { controlPlaneTools, sharedControlPlane } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { scenario, workspaceFor } from "#test/scenario.ts";
import { describeWith } from "#test/tools.ts";
import { codeOfEditions, everyResource, lifeCycle } from "./every-resource.ts";
import { answering, ignoringSecret, NODE_BUILDER, plain, simple, WITH_DEPENDENCY } from "./hcl.ts";

/** No builder runs on a bare API server, so this writes what Fission's does. Code that says "fail" fails. */
async function standInForBuilder({ store, namespace }) {
  const stop = new AbortController();
  const built: string[] = [];
  const build = async (pkg) => {
    const fails = pkg.spec.buildcmd === "fail";
    built.push(pkg.metadata.name);
    const deployment = {
      type: "url",
      url: `http://storagesvc.fission/v1/archive?id=${built.length}`,
      checksum: {},
    };
    const written = fails
      ? pkg
      : await modify(store, Packages, pkg.metadata, ({ spec }) => Object.assign(spec, { deployment }));
    await store.updateStatus(Packages, {
      ...written,
      status: { buildstatus: fails ? "failed" : "succeeded", buildlog: "the builder's own words" },
    });
  };
  const isPending = ({ status }) => status?.buildstatus === "pending";
  const seen = await Informer.start(store, Packages, { namespace, signal: stop.signal, log: silentLog });
  const running = (async () => {
    while (!stop.signal.aborted) {
      // The watch may lag, so it only says when a list is worth its cost: every Package holds its code.
      const items = seen.all().some(isPending) ? (await store.list(Packages, { namespace })).items : [];
      for (const pkg of items.filter(isPending)) await build(pkg);
      await Bun.sleep(50);
    }
  })();
  return {
    built,
    [Symbol.asyncDispose]() {
      stop.abort();
      return running;
    },
  };
}

for (const [fission, tool] of [
  ["v1.22.0", "terraform"],
  ["v1.27.0", "tofu"],
] as const) {
  describeWith(
    [tool, ...controlPlaneTools],
    `on a Kubernetes API with the CRDs of Fission ${fission}`,
    () => {
      const cluster = sharedControlPlane({ fission });

      test("every resource is created, updated, drifted, lost, imported and destroyed", async () => {
        await lifeCycle(await cluster.namespace(), { onCluster: true, tool });
      });

      test("builds are awaited, a changed Package refreshes its Functions, and a failed one changes nothing", async () => {
        const target = await cluster.namespace();
        await using builder = await standInForBuilder(target);
        const hcl = (pkg = "") =>
          plain({
            environment: NODE_BUILDER,
            pkg: `source_dir = "code"\n${pkg}`,
            trigger: `url = "/${target.namespace}"`,
          });
        const live = async () => {
          const [pkg, fn] = [
            await target.store.get(Packages, target.key("it")),
            await target.store.get(Functions, target.key("it")),
          ];
          return {
            status: pkg.status.buildstatus,
            url: pkg.spec.deployment.url,
            stamp: fn.spec.package.packageref.resourceversion,
          };
        };
        const seen = [];
        const check = async () => seen.push(await live());
        await scenario(target, {
          tool,
          steps: [
            { hcl: hcl(), files: WITH_DEPENDENCY, check },
            { hcl: hcl('build_command = "fail"'), fails: true, says: ["the builder's own words"], check },
            { hcl: hcl(), files: { "code/index.js": answering("new") }, check },
          ],
        });
        const [first, afterFailure, second] = seen;
        expect(afterFailure).toEqual(first);
        expect(second).toEqual({
          status: "succeeded",
          url: expect.stringContaining("id=3"),
          stamp: expect.not.stringMatching(`^${first.stamp}$`),
        });
        expect(builder.built).toHaveLength(3);
      });

      test("many simple functions are built, mended, moved and refused as one is", async () => {
        const target = await cluster.namespace();
        await using builder = await standInForBuilder(target);
        const indexes = Array.from({ length: 24 }, (_, index) => index);
        const route = (path: string) => `url = "/${target.namespace}/${path}"`;
        const hcl = (last: string) =>
          indexes
            .map((index) => simple(route(index === 23 ? last : `${index}`), { name: `f${index}` }))
            .join("");
        const holder = {
          metadata: target.key("holder"),
          spec: {
            relativeurl: `/${target.namespace}/held`,
            methods: ["GET"],
            functionref: { type: "name", name: "theirs" },
          },
        };
        await scenario(target, {
          tool,
          steps: [
            { hcl: hcl("23"), files: WITH_DEPENDENCY, check: () => expect(builder.built).toHaveLength(24) },
            {
              async before() {
                await target.store.delete(Functions, target.key("f20"));
                await target.store.delete(HttpTriggers, target.key("f21-route"));
              },
              actions: { "fission_simple_function.f20": "create", "fission_simple_function.f21": "update" },
            },
            {
              before: () => target.store.create(HttpTriggers, holder),
              hcl: hcl("held"),
              files: { "code/index.js": answering("new") },
              fails: true,
              says: [`already served by the trigger ${target.namespace}/holder`],
            },
            { before: () => target.store.delete(HttpTriggers, holder.metadata) },
          ],
        });
      });

      test("what Fission and other writers put in objects is no drift, and outlives an update", async () => {
        const target = await cluster.namespace();
        const { store, key } = target;
        const hcl = everyResource(1, { onCluster: true });
        const podspec = { containers: [{ name: "it", env: [{ name: "A", value: "b" }] }] };
        async function before() {
          await modify(store, Environments, key("it"), ({ spec, metadata }) => {
            Object.assign(spec, { builder: {}, resources: {}, imagepullsecret: "", keeparchive: false });
            spec.runtime.podspec = podspec;
            metadata.labels.theirs = "1";
          });
          await modify(store, Packages, key("it"), ({ spec }) =>
            Object.assign(spec, { source: { checksum: {} } }),
          );
          await modify(store, Functions, key("old"), ({ spec }) =>
            Object.assign(spec.package.packageref, { resourceversion: "1" }),
          );
          await modify(store, HttpTriggers, key("weighted"), ({ spec }) => {
            Object.assign(spec, {
              host: "",
              prefix: "",
              method: "",
              ingressconfig: { annotations: null, host: "", path: "", tls: "" },
            });
            spec.functionref.functionweights = { old: 0, new: 100 };
          });
          await store.updateStatus(Canaries, {
            ...(await store.get(Canaries, key("it"))),
            status: { status: "succeeded" },
          });
        }
        await scenario(target, {
          tool,
          notImported: ["data", "labels", "function_weights"],
          steps: [
            {
              hcl,
              files: codeOfEditions(target.namespace),
              says: [/^(?!(.*router was not found){2}).*router was not found/],
            },
            { before, actions: {} },
            {
              hcl: hcl.replace("node-env:1", "node-env:3").replace('-weighted"', '-moved"'),
              async check() {
                expect(await store.get(Environments, key("it"))).toMatchObject({
                  metadata: { labels: { theirs: "1" } },
                  spec: { runtime: { podspec } },
                });
                expect(
                  (await store.get(HttpTriggers, key("weighted"))).spec.functionref.functionweights,
                ).toEqual({ old: 0, new: 100 });
              },
            },
          ],
        });
      });
    },
  );
}

describeWith(["terraform", ...controlPlaneTools], "on a Kubernetes API", () => {
  const cluster = sharedControlPlane({ fission: "v1.27.0" });
  const files = { "code/index.js": answering("hi") };

  test("a Secret's value that was changed outside stays under ignore_changes, while another is written", async () => {
    const target = await cluster.namespace();
    const terraform = workspaceFor(target);
    terraform.write({ "main.tf": ignoringSecret('data["a"]', "1") });
    await terraform.apply();
    await modify(target.store, Secrets, target.key("it"), ({ data }) =>
      Object.assign(data, { a: btoa("rotated") }),
    );
    terraform.write({ "main.tf": ignoringSecret('data["a"]', "2") });
    await terraform.apply();
    expect((await target.store.get(Secrets, target.key("it"))).data).toEqual({
      a: btoa("rotated"),
      b: btoa("2"),
    });
    await terraform.expectEmptyPlan();
  });

  test("import blocks generate a configuration that applies without touching any code", async () => {
    const target = await cluster.namespace();
    const original = workspaceFor(target);
    original.write({ "main.tf": everyResource(2, { onCluster: true }), ...codeOfEditions(target.namespace) });
    await original.apply();
    const versions = async () =>
      Promise.all(
        [Packages, Functions].map(async (kind) =>
          (await target.store.list(kind, target)).items.map(({ metadata }) => metadata.resourceVersion),
        ),
      );
    const before = await versions();

    // A Secret's values are never read back, so nothing could be generated for them.
    const wanted = Object.entries(original.resources).filter(([address]) => address !== "fission_secret.it");
    const imported = workspaceFor(target);
    imported.write({
      "imports.tf": wanted
        .map(([address, { id }]) => `import {\n to = ${address}\n id = "${id}"\n}\n`)
        .join(""),
    });
    await imported.succeed("plan", "-generate-config-out=generated.tf");
    expect(readFileSync(join(imported.directory, "generated.tf"), "utf8")).toMatch(/runtime += "nodejs"/);
    expect(await imported.apply()).toContain(`${wanted.length} imported, 0 added, 0 changed, 0 destroyed`);
    await imported.expectEmptyPlan();
    expect(await versions()).toEqual(before);
  });

  test("a route that a trigger in another namespace holds is refused, naming it", async () => {
    const [holder, target] = [await cluster.namespace(), await cluster.namespace()];
    const spec = { relativeurl: "/taken", methods: ["GET"], functionref: { type: "name", name: "theirs" } };
    await holder.store.create(HttpTriggers, { metadata: holder.key("holder"), spec });
    const says = [
      "The route is taken",
      `Error: .*GET /taken is already served by the trigger ${holder.namespace}/holder`,
    ].map((text) => new RegExp(text));
    const hcl =
      plain({ trigger: 'url = "/taken"' }) + simple('url = "/taken"\nmethods = ["PUT"]', { name: "other" });
    await scenario(target, { steps: [{ hcl, files, fails: true, says }] });
  });

  test("destroying a simple function waits for Fission's finalizer, and leaves no Environment", async () => {
    const target = await cluster.namespace();
    const terraform = workspaceFor(target);
    const hold = (finalizers: string[]) =>
      modify(target.store, Functions, target.key("it"), ({ metadata }) =>
        Object.assign(metadata, { finalizers }),
      );
    terraform.write({ "main.tf": simple(`url = "/${target.namespace}"`), ...files });
    await terraform.apply();
    await hold(["fission.io/function-cleanup"]);
    const destroyed = terraform.succeed("destroy", "-auto-approve");
    await eventually(async () =>
      expect((await target.store.get(Functions, target.key("it"))).metadata).toHaveProperty(
        "deletionTimestamp",
      ),
    );
    await hold([]);
    await destroyed;
    expect(await target.stored()).toEqual([]);
  });

  test("a build that nothing takes up ends in an error that says so, and leaves nothing", async () => {
    const hcl = simple('timeouts { create = "1s" }');
    await scenario(await cluster.namespace(), {
      steps: [{ hcl, files: WITH_DEPENDENCY, fails: true, says: ["no builder took it up"] }],
    });
  });

  test("what only a platform can do is an error at plan, and so is insisting on a router that is not there", async () => {
    const terraform = workspaceFor(await cluster.namespace());
    const settings = ["ttl = 60", "private = true", "can_invoke = []", "rollout = {}"];
    terraform.write({
      "main.tf": settings.map((setting, index) => simple(setting, { name: `f${index}` })).join(""),
      ...files,
    });
    const output = await terraform.fail("plan");
    for (const setting of settings) expect(output).toContain(`${setting.split(" ")[0]} needs a platform`);
    terraform.write({ "main.tf": simple('url = "/*"') });
    expect(await terraform.fail("plan")).toContain("This url needs a platform");
    terraform.write({ "main.tf": simple('verify = "always"') });
    expect(await terraform.fail("apply", "-auto-approve")).toContain("Set router_url");
  });

  test("a namespace that Fission does not watch is refused, with the way to mend it", async () => {
    const [system, target] = [await cluster.namespace(), await cluster.namespace()];
    const watch = (variables: object) => {
      const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
      const template = {
        metadata: { labels: { a: "b" } },
        spec: { containers: [{ name: "executor", image: "none", env }] },
      };
      return cluster.apply([
        {
          apiVersion: "apps/v1",
          kind: "Deployment",
          metadata: system.key("executor"),
          spec: { selector: { matchLabels: { a: "b" } }, template },
        },
      ]);
    };
    const tenant = {
      apiVersion: "fission.io/v1",
      kind: "FissionTenant",
      metadata: { name: target.namespace },
      spec: { namespace: target.namespace },
    };
    target.variables.FISSION_SYSTEM_NAMESPACE = system.namespace;
    await scenario(target, {
      steps: [
        {
          hcl: simple(`url = "/${target.namespace}"`),
          files,
          before: () => watch({ FISSION_RESOURCE_NAMESPACES: "default,team" }),
          fails: true,
          says: [`does not watch the namespace ${target.namespace}`, "additionalFissionNamespaces"],
        },
        {
          before: () => watch({ FISSION_TENANCY_MODE: "dynamic" }),
          fails: true,
          says: ["fission.io/enabled=true"],
        },
        { before: () => cluster.apply([tenant]), says: ["A pooled function will stop answering"] },
      ],
    });
  });

  test("code too large for a Package goes to storagesvc, and says so where there is none", async () => {
    const target = await cluster.namespace();
    const uploads: Uint8Array[] = [];
    using storage = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      async fetch(request) {
        const file = (await request.formData()).get("uploadfile");
        if (request.headers.get("x-file-size") !== String(file.size))
          return new Response("bad size", { status: 400 });
        return Response.json({ id: `/store/a b/${uploads.push(await file.bytes())}` });
      },
    });
    await scenario(target, {
      steps: [
        {
          hcl: simple(`url = "/${target.namespace}"`),
          files: { ...files, "code/noise": crypto.getRandomValues(new Uint8Array(300 * 1024)) },
          fails: true,
          says: ["storagesvc did not store the archive", "storage_url"],
        },
        {
          files: { "provider.tf": `provider "fission" { storage_url = "${storage.url}" }` },
          check: async () =>
            expect((await target.store.get(Packages, target.key("it-pkg"))).spec.deployment).toEqual({
              type: "url",
              url: "http://storagesvc.fission/v1/archive?id=%2Fstore%2Fa%20b%2F1",
              checksum: { type: "sha256", sum: Bun.SHA256.hash(uploads[0], "hex") },
            }),
        },
      ],
    });
  });
});
