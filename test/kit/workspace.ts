import { existsSync } from "node:fs";
import { join } from "node:path";
import { compileExecutable } from "#app/compile.ts";
import { scratchDirectory } from "#test/files.ts";
import { Terraform } from "#test/terraform.ts";
import { Shelf } from "./shelf.ts";

export const TOKEN = "token-5f2a9c1e";
const SOURCE = "example.test/sless/kit";
const platform = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;
const mirror = scratchDirectory();
const installed = join(mirror, SOURCE, "1.0.0", platform);

/** The path of the fixture provider, compiled once. */
export async function fixtureExecutable(): Promise<string> {
  const outfile = join(installed, "terraform-provider-kit_v1.0.0");
  if (!existsSync(outfile))
    compileExecutable(join(import.meta.dir, "fixture.ts"), outfile, { prefersMachineCode: true });
  return outfile;
}

const MIRROR_CONFIG = `provider_installation {\n filesystem_mirror { path = "${mirror}" }\n}`;

/** A Terraform configuration that uses the fixture provider. */
export class Workspace extends Terraform {
  readonly shelf = new Shelf(join(this.directory, "shelf"));

  constructor(tool: string) {
    super(tool);
    this.override(SOURCE, installed);
    this.write({
      "versions.tf": `terraform {\n required_providers {\n kit = { source = "${SOURCE}" }\n }\n}`,
      "provider.tf": `provider "kit" {\n directory = "shelf"\n token = "${TOKEN}"\n}`,
    });
  }

  /** Makes `kit_note.it` the whole configuration. */
  note(body: string) {
    this.write({ "main.tf": `resource "kit_note" "it" {\n${body}\n}` });
  }

  async installFromMirror() {
    this.write({ terraformrc: MIRROR_CONFIG });
    await this.succeed("init");
  }

  /** What a plan would do to `kit_note.it`. */
  async plan() {
    return (await this.savePlan()).changes.find(({ address }) => address === "kit_note.it")?.change;
  }

  /** The state's record of `kit_note.it`. */
  get instance() {
    const { resources } = JSON.parse(this.stateText);
    return resources.find((resource: { type: string }) => resource.type === "kit_note")?.instances[0];
  }

  editInstance(changes: object) {
    const state = JSON.parse(this.stateText);
    Object.assign(state.resources[0].instances[0], changes);
    this.write({ "terraform.tfstate": JSON.stringify(state) });
  }
}
