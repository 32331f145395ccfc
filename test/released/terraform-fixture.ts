// What is stored through both providers, with attributes that release 0.1.20 has. They share one state, to save runs.
import type { Tenant } from "#test/server.ts";
import { Terraform } from "#test/terraform.ts";
import { RARELY } from "./api-fixture.ts";
import { counted, type Gate, handler, plain, simple, variablesOf } from "./code.ts";
import type { Site } from "./site.ts";

const PROVIDERS = ["fission", "sless"];
const sourceOf = (provider: string) => `terraform.local/sless/${provider}`;

function variables(version: string) {
  const [env_vars, secret_env_vars] = variablesOf(version);
  return { env_vars, secret_env_vars };
}

/** Each resource is named as its object is. */
function resource(type: string, name: string, attributes: object) {
  return { [type]: { [name]: { name, ...attributes } } };
}

function fissionResources(version: string, { prefix = "", ...meta }: { prefix?: string; provider?: string }) {
  const one = (type: string, name: string, attributes: object) =>
    resource(`fission_${type}`, prefix + name, { ...meta, ...attributes });
  const nameOf = (type: string) => `\${fission_${type}.${prefix}plain.name}`;
  const environment = nameOf("environment");
  return [
    one("simple_function", "simple", {
      ...{ runtime: "nodejs", code_dir: "simple", url: `/${prefix}simple`, schedule: RARELY },
      ...variables(version),
    }),
    one("environment", "plain", { image: "ghcr.io/fission/node-env" }),
    one("package", "plain", { environment, source_dir: "plain" }),
    one("function", "plain", { environment, package_name: nameOf("package"), entrypoint: "index" }),
    one("http_trigger", "plain", { function: nameOf("function"), url: `/${prefix}plain` }),
    one("time_trigger", "plain", { function: nameOf("function"), cron: RARELY }),
  ];
}

function slessResources(version: string, runId: number) {
  const node = (source_dir: string) => ({ runtime: "nodejs", source_dir });
  const calling = (name: string) => ({ function_ref: `\${sless_function.${name}.name}` });
  const run = { run_id: runId, event_json: '{"n":1}' };
  return [
    resource("sless_function", "function", { ...node("function"), ...variables(version) }),
    resource("sless_trigger", "http", { type: "http", ...calling("function") }),
    resource("sless_trigger", "cron", { type: "cron", ...calling("function"), schedule: RARELY }),
    resource("sless_service", "service", { ...node("service"), ...variables(version) }),
    resource("sless_function", "worker", node("worker")),
    resource("sless_trigger", "disabled", { type: "http", ...calling("worker"), enabled: false }),
    resource("sless_job", "own-code", { ...node("own-code"), ...run }),
    resource("sless_job", "by-ref", { ...calling("worker"), ...run }),
    resource("sless_job", "skipped", calling("worker")),
  ];
}

const under = (folder: string, files: object) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

export class Workspace extends Terraform {
  constructor(
    private readonly site: Site,
    tenant: Tenant,
    private readonly gate: Gate,
  ) {
    super("terraform");
    Object.assign(this.environment, {
      ...{ FISSION_ENDPOINT: site.url, FISSION_TOKEN: tenant.token },
      ...{ SLESS_ENDPOINT: site.url, SLESS_API_TOKEN: tenant.token },
    });
  }

  useProvidersIn(folder: string) {
    this.override(PROVIDERS.map(sourceOf), folder);
  }

  /** Each version has other code and variables. The jobs' code stays. */
  configure(version: string, { runId = 1 } = {}) {
    const { gate } = this;
    const { direct } = this.site;
    const configuration = {
      terraform: {
        required_providers: Object.fromEntries(PROVIDERS.map((name) => [name, { source: sourceOf(name) }])),
      },
      provider: direct && { fission: [{}, { alias: "cluster", ...direct.provider }] },
      resource: [
        ...fissionResources(version, {}),
        ...(direct ? fissionResources(version, { prefix: "direct-", provider: "fission.cluster" }) : []),
        ...slessResources(version, runId),
      ],
    };
    this.write({
      "main.tf.json": JSON.stringify(configuration),
      "simple/index.js": simple(version),
      "plain/index.js": plain(version),
      "function/handler.js": handler(version),
      "service/handler.js": handler(version),
      ...under("worker", { ...counted(gate, "run:by-ref"), ...gate.manifest("build:worker") }),
      ...under("own-code", counted(gate, "run:own-code")),
    });
  }
}
