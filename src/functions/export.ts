// A function as a Terraform configuration that adopts it.

import { type Bundle, type BundleFile, task, writeZip } from "#bundle/index.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { isRecord } from "#support/json.ts";
import { hclString } from "#support/quoting.ts";
import { byName, type Setting, type SettingKey, settingKeys } from "./settings.ts";
import type { FunctionSpec } from "./spec.ts";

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
export const CODE_DIRECTORY = ['"$', '{path.module}/code"'].join("");

/** Attributes as HCL expressions. Those that are not strings are left out. */
type Attributes = Record<string, string | false | undefined>;

export function exportFunction(key: ObjectKey, spec: FunctionSpec, code: Bundle): Promise<Uint8Array> {
  const { route, env, secretEnv, buildEnv = {}, labels } = spec;
  const expressionOf = (setting: Setting, key: SettingKey): string | false => {
    const value = spec[key];
    return value !== undefined && value !== setting.default && hclValue(value);
  };
  const secrets = Object.entries({ secret_env_vars: secretEnv, build_env_vars: buildEnv }).filter(
    ([, values]) => Object.keys(values).length > 0,
  );
  const resource = adopted("fission_simple_function", key, {
    runtime: hclString(spec.runtime),
    code_dir: CODE_DIRECTORY,

    url: route && hclString(route.url),
    methods: route && hclValue(route.methods),
    ...byName(settingKeys, expressionOf),
    ...Object.fromEntries(secrets.map(([attribute]) => [attribute, `var.${attribute}`])),
    env_vars: mapOf(env),
    labels: mapOf(labels),
  });
  const variables = secrets.map(([attribute, values]) => secretVariable(attribute, Object.keys(values)));
  return exportZip([...variables, resource], code);
}

function hclValue(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(hclValue).join(", ")}]`;
  if (!isRecord(value)) return typeof value === "string" ? hclString(value) : String(value);
  return `{ ${Object.entries(value)
    .map(([name, member]) => `${name} = ${hclValue(member)}`)
    .join(", ")} }`;
}

function secretVariable(attribute: string, names: string[]): string {
  return block(`variable "${attribute}"`, {
    description: hclString(`Secret values are never exported. Give those of ${names.join(", ")}.`),
    type: `object({ ${names.map((name) => `${name} = string`).join(", ")} })`,
    sensitive: "true",
  });
}

export const exportZip = task("export", (blocks: string[], code: Bundle): Promise<Uint8Array> => {
  const main: BundleFile = {
    path: "main.tf",
    content: Buffer.from([HEADER, ...blocks].join("\n")),
    executable: false,
  };
  return writeZip([...code.files.map((file) => ({ ...file, path: `code/${file.path}` })), main]);
});

/** A name in Terraform cannot start with a digit. */
function labelOf({ name }: ObjectKey): string {
  return name.replace(/\W/g, "_").replace(/^\d/, "_$&");
}

export function importOf(type: string, key: ObjectKey): string {
  return block("import", { to: `${type}.${labelOf(key)}`, id: hclString(formatKey(key)) });
}

export function adopted(type: string, key: ObjectKey, attributes: Attributes): string {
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
