import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory, type Tree, writeTree } from "#test/files.ts";
import { compileExecutable } from "../../scripts/compile.ts";
import { Shelf } from "./shelf.ts";

export const TOKEN = "token-5f2a9c1e";
const SOURCE = "example.test/sless/kit";
const platform = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;
const mirror = scratchDirectory();
const installed = join(mirror, SOURCE, "1.0.0", platform);
let compiled: Promise<string> | undefined;

/** The path of the fixture provider, compiled once. */
export function fixtureExecutable(): Promise<string> {
  const outfile = join(installed, "terraform-provider-kit_v1.0.0");
  compiled ??= compileExecutable(join(import.meta.dir, "fixture.ts"), outfile).then(() => outfile);
  return compiled;
}

const MIRROR_CONFIG = `provider_installation {\n filesystem_mirror { path = "${mirror}" }\n}`;
// The same executable without `init`, and without being checksummed by every command.
const OVERRIDE_CONFIG = `provider_installation {\n dev_overrides { "${SOURCE}" = "${installed}" }\n}`;

interface Change {
  actions: string[];
  after: Record<string, unknown>;
  after_unknown: Record<string, unknown>;
}

/** A Terraform configuration that uses the fixture provider. */
export class Workspace {
  readonly directory = scratchDirectory({
    terraformrc: OVERRIDE_CONFIG,
    "versions.tf": `terraform {\n required_providers {\n kit = { source = "${SOURCE}" }\n }\n}`,
    "provider.tf": `provider "kit" {\n directory = "shelf"\n token = "${TOKEN}"\n}`,
  });
  readonly shelf = new Shelf(join(this.directory, "shelf"));
  readonly environment: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    HOME: this.directory,
    TF_CLI_CONFIG_FILE: join(this.directory, "terraformrc"),
    CHECKPOINT_DISABLE: "1",
  };

  constructor(readonly tool: string) {}

  write(tree: Tree) {
    writeTree(this.directory, tree);
  }

  /** Makes `kit_note.it` the whole configuration. */
  note(body: string) {
    this.write({ "main.tf": `resource "kit_note" "it" {\n${body}\n}` });
  }

  async installFromMirror() {
    this.write({ terraformrc: MIRROR_CONFIG });
    await this.succeed("init");
  }

  /** Starts a command in a process group of its own, as a shell would. */
  start(command: string, ...options: string[]) {
    const child = Bun.spawn([this.tool, command, "-no-color", ...options], {
      cwd: this.directory,
      env: this.environment,
      stderr: "pipe",
      detached: true,
    });
    const finished = Promise.all([child.exited, child.stdout.text(), child.stderr.text()]).then(
      ([status, stdout, stderr]) => ({ status, stdout, output: (stdout + stderr).replace(/\s+/g, " ") }),
    );
    return { pid: child.pid, finished };
  }

  async succeed(command: string, ...options: string[]) {
    const result = await this.start(command, ...options).finished;
    expect(result.status, result.output).toBe(0);
    return result;
  }

  async fail(command: string, ...options: string[]) {
    const { status, output } = await this.start(command, ...options).finished;
    expect(status, output).toBe(1);
    return output;
  }

  async apply() {
    return (await this.succeed("apply", "-auto-approve")).output;
  }

  async expectEmptyPlan() {
    await this.succeed("plan", "-detailed-exitcode");
  }

  /** What a plan would do to `kit_note.it`. */
  async plan(): Promise<Change> {
    await this.succeed("plan", "-out=plan");
    const { resource_changes } = JSON.parse((await this.succeed("show", "-json", "plan")).stdout);
    return resource_changes.find((change: { address: string }) => change.address === "kit_note.it").change;
  }

  get stateText() {
    return readFileSync(join(this.directory, "terraform.tfstate"), "utf8");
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
