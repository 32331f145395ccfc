// A function as a Terraform configuration that adopts it.

import type { PlainObjects } from "#backends/fission/function-objects.ts";
import { type Bundle, type BundleFile, writeZip } from "#bundle/index.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { hclString } from "#support/quoting.ts";
import { simpleFunctionDefaults as defaults, type FunctionSpec } from "./deploy-request.ts";

const HEADER = `terraform {
  required_providers {
    fission = {
      source = "terraform.local/sless/fission"
    }
  }
}

# The address and the token come from FISSION_ENDPOINT and FISSION_TOKEN.
provider "fission" {}
`;

// Written in two halves, so that it is Terraform that fills it in.
const CODE_DIRECTORY = ['"$', '{path.module}/code"'].join("");

/** Attributes as HCL expressions. Those that are not strings are left out. */
type Attributes = Record<string, string | false | undefined>;

export function exportSimple(key: ObjectKey, settings: FunctionSpec, code: Bundle): Promise<Uint8Array> {
  const {
    entrypoint,
    handlerStyle = "auto",
    buildCommand,
    route,
    schedule,
    env,
    secretEnv,
    buildEnv = {},
    labels,
  } = settings;
  const unlessDefault = (name: keyof typeof defaults): string | false =>
    settings[name] !== defaults[name] && String(settings[name]);
  const secrets = Object.entries({ secret_env_vars: secretEnv, build_env_vars: buildEnv }).filter(
    ([, values]) => Object.keys(values).length > 0,
  );
  const resource = adopted("fission_simple_function", key, {
    runtime: hclString(settings.runtime),
    code_dir: CODE_DIRECTORY,
    entrypoint: entrypoint && hclString(entrypoint),
    handler_style: handlerStyle !== "auto" && hclString(handlerStyle),
    build_command: buildCommand !== undefined && hclString(buildCommand),
    url: route && hclString(route.url),
    methods: route && `[${route.methods.map(hclString).join(", ")}]`,
    schedule: schedule && hclString(schedule),
    private: settings.private && "true",
    ttl: settings.ttlSec?.toString(),
    memory_mb: unlessDefault("memoryMb"),
    timeout_sec: unlessDefault("timeoutSec"),
    min_scale: unlessDefault("minScale"),
    max_scale: unlessDefault("maxScale"),
    ...Object.fromEntries(secrets.map(([attribute]) => [attribute, `var.${attribute}`])),
    env_vars: mapOf(env),
    labels: mapOf(labels),
  });
  const variables = secrets.map(([attribute, values]) => secretVariable(attribute, Object.keys(values)));
  return zipOf([HEADER, ...variables, resource], code);
}

function secretVariable(attribute: string, names: string[]): string {
  return block(`variable "${attribute}"`, {
    description: hclString(`Secret values are never exported. Give those of ${names.join(", ")}.`),
    type: `object({ ${names.map((name) => `${name} = string`).join(", ")} })`,
    sensitive: "true",
  });
}

export function exportPlain(
  { key, pkg, routes, schedules }: PlainObjects,
  code: Bundle,
): Promise<Uint8Array> {
  const source =
    pkg &&
    adopted("fission_package", pkg.metadata, {
      environment: hclString(pkg.spec.environment.name),
      source_dir: CODE_DIRECTORY,
      build_command: pkg.spec.buildcmd && hclString(pkg.spec.buildcmd),
    });
  const rest = [
    "# Terraform writes the rest itself: terraform plan -generate-config-out=generated.tf\n",
    importOf("fission_function", key),
    ...routes.map(({ metadata }) => importOf("fission_http_trigger", metadata)),
    ...schedules.map(({ metadata }) => importOf("fission_time_trigger", metadata)),
  ];
  return zipOf([HEADER, ...(source ? [source] : []), ...rest], code);
}

function zipOf(blocks: string[], code: Bundle): Promise<Uint8Array> {
  const main: BundleFile = { path: "main.tf", content: Buffer.from(blocks.join("\n")), executable: false };
  return writeZip([...code.files.map((file) => ({ ...file, path: `code/${file.path}` })), main]);
}

/** A name in Terraform cannot start with a digit. */
function labelOf({ name }: ObjectKey): string {
  return name.replace(/\W/g, "_").replace(/^\d/, "_$&");
}

function importOf(type: string, key: ObjectKey): string {
  return block("import", { to: `${type}.${labelOf(key)}`, id: hclString(formatKey(key)) });
}

function adopted(type: string, key: ObjectKey, attributes: Attributes): string {
  return `${importOf(type, key)}\n${block(`resource "${type}" "${labelOf(key)}"`, { name: hclString(key.name), ...attributes })}`;
}

function mapOf(entries: Record<string, string>): string | false {
  const pairs = Object.entries(entries).map(([name, value]) => `${hclString(name)} = ${hclString(value)}`);
  return pairs.length > 0 && `{ ${pairs.join(", ")} }`;
}

function block(head: string, attributes: Attributes): string {
  const given = Object.entries(attributes).filter(([, expression]) => expression);
  const width = Math.max(...given.map(([name]) => name.length));
  return `${head} {\n${given.map(([name, expression]) => `  ${name.padEnd(width)} = ${expression}\n`).join("")}}\n`;
}
