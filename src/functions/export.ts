// A function as a Terraform configuration that adopts it.

import { type Bundle, type BundleFile, patternsToKeep, task, writeZip } from "#bundle/index.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { type Attributes, Expression, hclBlock, hclValue } from "#support/hcl.ts";
import { hclString } from "#support/quoting.ts";
import { mapRecord, unlessEmpty } from "#support/records.ts";
import { byName, settingKeys, UNREAD } from "./settings.ts";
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

const SWITCHED_OFF = `# It is switched off, which this provider cannot ask for. Remove this block to switch it on.
${hclBlock("lifecycle", { ignore_changes: [new Expression("max_scale")] })}`;

export async function exportFunction(key: ObjectKey, spec: FunctionSpec, code: Bundle): Promise<Uint8Array> {
  const { route, environment } = spec;
  const isOff = spec.maxScale === 0;
  const wanted = { ...spec, maxScale: isOff ? undefined : spec.maxScale };
  const secrets = Object.entries({
    secret_env_vars: spec.secretEnv,
    build_env_vars: spec.buildEnv ?? {},
  }).filter(([, values]) => unlessEmpty(values));
  const resource = adopted(
    "fission_simple_function",
    key,
    {
      runtime: spec.runtime,
      code_dir: codePath(),
      excludes: await excludesFor(code),
      url: route?.url,
      methods: route?.methods,
      ...byName(settingKeys, (setting, key) => (wanted[key] === setting.default ? undefined : wanted[key])),
      env_vars: unlessEmpty(spec.env),
      ...Object.fromEntries(
        secrets.map(([attribute, values]) => [attribute, givenOrKept(attribute, values)]),
      ),
      labels: spec.labels,
    },
    ...(environment
      ? [`# Its first change from here moves it out of the Environment ${environment}.\n`]
      : []),
    ...(isOff ? [SWITCHED_OFF] : []),
  );
  const variables = secrets.map(([attribute, values]) => secretVariable(attribute, values));
  return exportZip([...variables, resource], code);
}

/** Terraform's prompt shows the description, and nothing of the type. */
function secretVariable(attribute: string, values: Record<string, string>): string {
  const form = hclValue(mapRecord(values, () => "value"));
  return hclBlock(`variable "${attribute}"`, {
    description: `Secret values are never exported. Enter {} to keep those that are deployed, or set them as ${form}.`,
    type: new Expression("map(string)"),
    sensitive: true,
  });
}

function givenOrKept(attribute: string, values: Record<string, string>): Expression {
  return new Expression(`merge(${hclValue(mapRecord(values, () => UNREAD))}, var.${attribute})`);
}

/** The folder that holds the code in the zip, or one of its files. */
export function codePath(file?: string): Expression {
  const path = hclString(file === undefined ? "/code" : `/code/${file}`);
  return new Expression(`"\${path.module}${path.slice(1)}`);
}

/** Without these, the provider would deploy the code again without files such as `.env`. */
export const excludesFor = task("excludesFor", ({ files }: Bundle) =>
  unlessEmpty(patternsToKeep(files.map(({ path }) => path))),
);

export const exportZip = task("export", (blocks: string[], code: Bundle): Promise<Uint8Array> => {
  const main: BundleFile = {
    path: "main.tf",
    content: Buffer.from([HEADER, ...blocks].join("\n")),
    executable: false,
  };
  return writeZip([...code.files.map((file) => ({ ...file, path: `code/${file.path}` })), main]);
});

/** A resource, and the block that imports it. */
export function adopted(
  type: string,
  key: ObjectKey,
  { labels, ...attributes }: Attributes & { labels: Record<string, string> },
  ...rest: string[]
): string {
  // A name in Terraform cannot start with a digit.
  const label = key.name.replace(/\W/g, "_").replace(/^\d/, "_$&");
  return [
    hclBlock("import", { to: new Expression(`${type}.${label}`), id: formatKey(key) }),
    hclBlock(
      `resource "${type}" "${label}"`,
      { name: key.name, ...attributes, labels: unlessEmpty(labels) },
      ...rest,
    ),
  ].join("\n");
}
