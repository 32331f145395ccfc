import { expect } from "bun:test";
import { readZip, writeFiles } from "#bundle/index.ts";
import { workspaceFor } from "./scenario.ts";
import type { Tenant } from "./server.ts";

interface Options {
  /** Must not be in the export. */
  secret?: string;
  tfvars?: string;
  /** The state takes the values of `tfvars`, which Terraform counts as a change. */
  learnsSecrets?: boolean;
}

/** Applies a function's export, which must import it and change nothing. */
export async function adoptExport(
  tenant: Tenant,
  name: string,
  { secret, tfvars = "", learnsSecrets }: Options = {},
) {
  const before = await tenant.stored();
  const { status, body } = await tenant.api(`GET /functions/${name}/export`);
  expect(status, body.error).toBe(200);
  const { files } = await readZip(body);
  if (secret) expect(files.map(({ content }) => Buffer.from(content)).join()).not.toContain(secret);

  const terraform = workspaceFor(tenant);
  await writeFiles(files, terraform.directory);
  terraform.write({ "versions.tf": "", "terraform.tfvars": tfvars });
  await terraform.succeed("fmt", "-check", "-diff", "main.tf");
  const output = await terraform.apply();
  expect(output).toContain(`imported, 0 added, ${learnsSecrets ? 1 : 0} changed, 0 destroyed`);
  await terraform.expectEmptyPlan();
  expect(await tenant.stored()).toEqual(before);
  return { output, main: await Bun.file(`${terraform.directory}/main.tf`).text() };
}
