import { expect } from "bun:test";
import * as kinds from "#backends/fission/objects/kinds.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { modify } from "#store/writes.ts";
import { scenario } from "#test/scenario.ts";
import { answering } from "./hcl.ts";

/** One of every resource. The second edition changes something in each. */
export function everyResource(edition: 1 | 2, { onCluster }: { onCluster: boolean }) {
  const second = (attributes: string) => (edition === 2 ? attributes : "");
  const clusterOnly = (text: string) => (onCluster ? text : "");
  const fn = (name: string, attributes: string) => `
    resource "fission_function" "${name}" {
      name         = "${name}"
      environment  = fission_environment.it.name
      package_name = fission_package.it.name
      entrypoint   = "index"
      ${attributes}
    }`;
  return `
    resource "fission_environment" "it" {
      name   = "it"
      image  = "ghcr.io/fission/node-env:${edition}"
      labels = { edition = "${edition}" }
      ${second(`builder_image = "ghcr.io/fission/node-builder"
        builder_command = "build --fast"
        poolsize = 1
        min_cpu = "0.1"
        max_cpu = "1"
        min_memory = "64Mi"
        max_memory = "0.25Gi"
        ${clusterOnly('image_pull_secret = "registry"')}`)}
    }
    resource "fission_package" "it" {
      name        = "it"
      environment = fission_environment.it.name
      source_dir  = "code${edition}"
    }
    ${fn("old", second("secrets = [fission_secret.it.name]\nconfigmaps = [fission_configmap.it.name]\nconcurrency = 5\nrequests_per_pod = 2\nidle_timeout = 0"))}
    ${fn("new", `executor_type = "newdeploy"\n${second('max_scale = 3\ntarget_cpu_percent = 70\nmax_memory = "128Mi"\nspecialization_timeout = 200')}`)}
    ${clusterOnly(`resource "fission_function" "container" {
      name          = "container"
      executor_type = "container"
      image         = "example.test/web:${edition}"
      port          = 808${edition}
    }`)}
    resource "fission_http_trigger" "it" {
      name     = "it"
      function = fission_function.old.name
      ${edition === 1 ? "url" : "prefix"} = "/\${local.base}/{id}"
      ${second('keep_prefix = true\nmethods = ["PUT", "GET"]')}
      ${second(clusterOnly('create_ingress = true\nhost = "example.test"'))}
    }
    resource "fission_http_trigger" "weighted" {
      name             = "weighted"
      url              = "/\${local.base}-weighted"
      function_weights = { (fission_function.old.name) = ${110 - 10 * edition}, (fission_function.new.name) = ${10 * edition - 10} }
    }
    resource "fission_canary" "it" {
      name         = "it"
      trigger      = fission_http_trigger.weighted.name
      new_function = fission_function.new.name
      old_function = fission_function.old.name
      ${second('weight_increment = 50\nduration = "1h"\nfailure_threshold = 0')}
    }
    resource "fission_time_trigger" "it" {
      name     = "it"
      function = fission_function.old.name
      cron     = "${second("CRON_TZ=Asia/Tokyo ")}0 1 * * 6-7"
      ${second('method = "GET"\nsubpath = "/nightly"')}
    }
    resource "fission_mqt" "it" {
      name     = "it"
      function = fission_function.old.name
      topic    = "in"
      mq_type  = "kafka"
      ${second(`response_topic = "out"
        error_topic = "errors"
        max_retries = 3
        content_type = "text/plain"
        polling_interval = 5
        cooldown_period = 10
        min_replica_count = 0
        max_replica_count = 4
        ${clusterOnly('secret = "broker"\nmetadata = { consumerGroup = "it" }')}`)}
    }
    resource "fission_watch_trigger" "it" {
      name     = "it"
      function = fission_function.old.name
      type     = "${edition === 1 ? "pod" : "Job"}"
    }
    resource "fission_secret" "it" {
      name = "it"
      data = { password = "secret-value-${edition}" }
    }
    resource "fission_configmap" "it" {
      name = "it"
      data = { "greeting.txt" = "привет ${edition}\\n" }
    }
    resource "fission_simple_function" "it" {
      name     = "simple"
      runtime  = "nodejs22"
      code_dir = "code${edition}"
      url      = "/\${local.base}-simple"
      ${second('env_vars = { A = "b" }\nschedule = "0 9 * * 7"\nmemory_mb = 128\nlabels = { a = "b" }\nentrypoint = "index"')}
    }`;
}

export const codeOfEditions = (base: string) => ({
  "code1/index.js": answering("one"),
  "code2/index.js": answering("two"),
  "locals.tf": `locals { base = "${base}" }`,
});

/** Takes every resource through create, update, drift, loss, import and destroy. */
export async function lifeCycle(target, options: { onCluster: boolean; tool?: string }) {
  const { store } = target;
  const edit = (kind, name: string, change) => modify(store, kind, target.key(name), change);

  const drifts = {
    "fission_environment.it": () =>
      edit(kinds.Environments, "it", ({ spec }) => Object.assign(spec, { poolsize: 9 })),
    "fission_package.it": () =>
      edit(kinds.Packages, "it", ({ spec }) => Object.assign(spec.deployment, { literal: btoa("other") })),
    "fission_function.old": () =>
      edit(kinds.Functions, "old", ({ spec }) => Object.assign(spec, { secrets: [] })),
    "fission_function.new": () =>
      edit(kinds.Functions, "new", ({ spec }) => Object.assign(spec, { functionTimeout: 1 })),
    "fission_http_trigger.it": () =>
      edit(kinds.HttpTriggers, "it", ({ spec }) => Object.assign(spec, { method: "DELETE" })),
    "fission_time_trigger.it": () =>
      edit(kinds.TimeTriggers, "it", ({ spec }) => Object.assign(spec, { cron: "@yearly" })),
    "fission_mqt.it": () =>
      edit(kinds.QueueTriggers, "it", ({ spec }) => Object.assign(spec, { topic: "other" })),
    "fission_watch_trigger.it": () =>
      edit(kinds.WatchTriggers, "it", ({ spec }) => Object.assign(spec, { type: "service" })),
    "fission_canary.it": () =>
      edit(kinds.Canaries, "it", ({ spec }) => Object.assign(spec, { weightincrement: 1 })),
    "fission_secret.it": () =>
      edit(Secrets, "it", (secret) => Object.assign(secret, { data: { password: btoa("their-value") } })),
    "fission_configmap.it": () => edit(ConfigMaps, "it", ({ data }) => Object.assign(data, { extra: "1" })),
    "fission_simple_function.it": () =>
      edit(kinds.Functions, "simple", ({ spec }) => Object.assign(spec, { functionTimeout: 1 })),
    ...(options.onCluster && {
      "fission_function.container": () =>
        edit(kinds.Functions, "container", ({ spec }) =>
          Object.assign(spec.podspec.containers[0], { image: "other" }),
        ),
    }),
  };
  const all = [...Object.keys(drifts), "fission_http_trigger.weighted"];
  const changing = (addresses: string[]) =>
    Object.fromEntries(
      addresses.map((address) => [address, /canary|watch/.test(address) ? "delete,create" : "update"]),
    );

  await scenario(target, {
    tool: options.tool,
    notImported: ["data"],
    steps: [
      {
        hcl: everyResource(1, options),
        files: codeOfEditions(target.namespace),
        async check({ resources }) {
          expect(resources["fission_time_trigger.it"]).toMatchObject({
            time_zone: "UTC",
            next_runs: Array(3).fill(expect.stringMatching(/T01:00:00Z$/)),
          });
          expect((await store.get(kinds.Canaries, target.key("it"))).status.status).toBe("pending");
          expect((await store.get(kinds.Packages, target.key("it"))).status.buildstatus).toBe("none");
        },
      },
      { hcl: everyResource(2, options), actions: changing(all) },
      {
        before: () => Promise.all(Object.values(drifts).map((drift) => drift())),
        actions: changing(Object.keys(drifts)),
        check: (terraform, output) => expect(output + terraform.stateText).not.toContain("their-value"),
      },
      {
        async before() {
          const every = [...Object.values(kinds).filter((kind) => kind.plural), Secrets, ConfigMaps];
          for (const kind of every) {
            const { items } = await store.list(kind, { namespace: target.namespace });
            for (const { metadata } of items) await store.delete(kind, metadata);
          }
        },
        actions: Object.fromEntries(all.map((address) => [address, "create"])),
      },
    ],
  });
}
