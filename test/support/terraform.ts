import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory, type Tree, writeTree } from "./files.ts";
import { FRUGAL_GO } from "./frugal-go.ts";

export type TerraformTool = "terraform" | "tofu";
export const terraformTools: TerraformTool[] = ["terraform", "tofu"];

/** Bun reads this folder each time that a provider starts. The tests name the authorities that they need. */
const NO_AUTHORITIES = process.env.NODE_ENV === "test" ? { SSL_CERT_DIR: "/nonexistent" } : {};

export interface ResourceChange {
  address: string;
  change: {
    actions: string[];
    before: Record<string, unknown>;
    after: Record<string, unknown>;
    after_unknown: Record<string, unknown>;
  };
}

/** A working directory, and the real Terraform or OpenTofu to run in it. It sees nothing of the user's. */
export class Terraform {
  readonly directory = scratchDirectory();
  readonly environment: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    HOME: this.directory,
    CHECKPOINT_DISABLE: "1",
    ...FRUGAL_GO,
    ...NO_AUTHORITIES,
  };

  constructor(readonly tool: string) {}

  write(tree: Tree) {
    writeTree(this.directory, tree);
  }

  /** Uses providers without `init`, and without their being checksummed by every command. */
  override(sources: string | string[], folder: string) {
    const overrides = [sources].flat().map((source) => `"${source}" = "${folder}"\n`);
    this.write({ terraformrc: `provider_installation {\n dev_overrides {\n${overrides.join("")}}\n}` });
    this.environment.TF_CLI_CONFIG_FILE = join(this.directory, "terraformrc");
  }

  /** Starts a command in a process group of its own, as a shell would. Its output is unwrapped. */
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

  /** Saves a plan as `plan`, and answers with it as shown and as data. */
  async savePlan(...options: string[]): Promise<{ output: string; changes: ResourceChange[] }> {
    const { output } = await this.succeed("plan", "-out=plan", ...options);
    const { resource_changes = [] } = JSON.parse((await this.succeed("show", "-json", "plan")).stdout);
    return { output, changes: resource_changes };
  }

  get stateText() {
    return readFileSync(join(this.directory, "terraform.tfstate"), "utf8");
  }

  output(name: string) {
    return JSON.parse(this.stateText).outputs[name].value;
  }

  /** Each managed resource's attributes, by address. */
  get resources() {
    const entries = [];
    for (const { mode, type, name, instances } of JSON.parse(this.stateText).resources) {
      for (const { index_key, attributes } of mode === "managed" ? instances : []) {
        entries.push([
          `${type}.${name}${index_key === undefined ? "" : `[${JSON.stringify(index_key)}]`}`,
          attributes,
        ]);
      }
    }
    return Object.fromEntries(entries);
  }
}
