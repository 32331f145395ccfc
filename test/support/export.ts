import { expect } from "bun:test";
import { readZip, writeFiles } from "#bundle/index.ts";
import { workspaceFor } from "./scenario.ts";
import type { Tenant } from "./server.ts";

/** Applies a function's export, which must hold no secret, and must import it without deploying it again. */
export async function adoptExport(
  tenant: Tenant,
  name: string,
  { secret, tfvars }: { secret: string; tfvars: string },
) {
  const before = await tenant.stored();
  const { files } = await readZip((await tenant.api(`GET /functions/${name}/export`)).body);
  expect(files.map(({ content }) => Buffer.from(content)).join()).not.toContain(secret);

  const terraform = workspaceFor(tenant);
  await writeFiles(files, terraform.directory);
  terraform.write({ "versions.tf": "", "terraform.tfvars": tfvars });
  expect(await terraform.apply()).toContain("1 imported, 0 added");
  await terraform.expectEmptyPlan();
  expect(await tenant.stored()).toEqual(before);
}
