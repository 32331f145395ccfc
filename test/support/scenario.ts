import { expect } from "bun:test";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot, type Tree } from "./files.ts";
import { Terraform } from "./terraform.ts";

const isOurs = (typeOrAddress: string) => /^(fission|sless)_/.test(typeOrAddress);

/** Where a scenario is applied: a tenant of a platform, or a namespace of a cluster. */
export interface Target {
  variables: Record<string, string>;
  stored(): Promise<string[]>;
}

export interface Step {
  /** Replaces `main.tf`. */
  hcl?: string;
  files?: Tree;
  before?(terraform: Terraform): unknown;
  /** What the plan must do, by address. Resources left out must not change. */
  actions?: Record<string, string>;
  /** What the output must say. */
  says?: (string | RegExp)[];
  /** The apply must fail. */
  fails?: boolean;
  check?(terraform: Terraform, output: string): unknown;
}

export interface Scenario {
  tool?: string;
  /** `fission` unless given. An example names its own. */
  provider?: string;
  /** Starts from a copy of this example, and installs the provider with `init`. */
  example?: string;
  steps: Step[];
  /** Attributes that nothing stores, and that an import therefore cannot find. */
  notImported?: string[];
}

export function workspaceFor(target: Target, tool = "terraform", provider = "fission") {
  const source = `terraform.local/sless/${provider}`;
  const terraform = new Terraform(tool);
  Object.assign(terraform.environment, target.variables);
  terraform.override(source, join(repositoryRoot, "dist"));
  terraform.write({
    "versions.tf": `terraform {\n required_providers {\n ${provider} = { source = "${source}" }\n }\n}`,
  });
  return terraform;
}

/**
 * Applies each step, after which a plan must be empty. Then everything is imported afresh, which must plan
 * no change either, and destroyed, which must leave nothing.
 */
export async function scenario(
  target: Target,
  { tool = "terraform", provider, example, steps, notImported = [] }: Scenario,
) {
  const terraform = example ? exampleWorkspace(target, tool, example) : workspaceFor(target, tool, provider);
  if (example) await terraform.succeed("init");
  const before = await target.stored();
  for (const step of steps) await applyStep(terraform, step);
  if (!steps.at(-1)?.fails) await checkImport(terraform, notImported);
  await terraform.succeed("destroy", "-auto-approve");
  expect(await target.stored()).toEqual(before);
}

export function exampleWorkspace(target: Target, tool: string, example: string) {
  const terraform = new Terraform(tool);
  Object.assign(terraform.environment, target.variables);
  const isLeftFromARun = (path: string) => /\/(\.terraform|terraform\.tfstate)[^/]*$/.test(path);
  cpSync(join(repositoryRoot, "examples", example), terraform.directory, {
    recursive: true,
    filter: (path) => !isLeftFromARun(path),
  });
  return terraform;
}

async function applyStep(terraform: Terraform, step: Step) {
  terraform.write({ ...step.files, ...(step.hcl === undefined ? {} : { "main.tf": step.hcl }) });
  await step.before?.(terraform);
  const planned = step.actions ? await expectPlan(terraform, step.actions) : "";
  // A plan that was saved and checked is the one to apply.
  const target = step.actions ? "plan" : "-auto-approve";
  const applied = step.fails
    ? await terraform.fail("apply", target)
    : (await terraform.succeed("apply", target)).output;
  const output = planned + applied;
  // The check comes first, since a URL must answer the moment that the apply ends.
  await step.check?.(terraform, output);
  for (const said of step.says ?? []) expect(output).toMatch(said);
  if (!step.fails) await terraform.expectEmptyPlan();
}

/** Answers with the plan's output. */
async function expectPlan(terraform: Terraform, expected: Record<string, string>) {
  const { output, changes } = await terraform.savePlan();
  const actions = changes.map(({ address, change }) => [address, change.actions.join()]);
  expect(Object.fromEntries(actions.filter(([, action]) => action !== "no-op" && action !== "read"))).toEqual(
    expected,
  );
  return output;
}

async function checkImport(terraform: Terraform, notImported: string[]) {
  const state = terraform.stateText;
  const ours = Object.entries(terraform.resources).filter(([address]) => isOurs(address));
  const others = JSON.parse(state);
  others.resources = others.resources.filter(({ type }) => !isOurs(type));
  terraform.write({
    "terraform.tfstate": JSON.stringify(others),
    "imports.tf": ours.map(([address, { id }]) => `import {\n to = ${address}\n id = "${id}"\n}\n`).join(""),
  });

  const differences = (await terraform.savePlan()).changes.flatMap(
    ({ address, change: { actions, before, after } }) => {
      if (actions.join() === "no-op" || !isOurs(address)) return [];
      if (actions.join() !== "update" || notImported.length === 0)
        return [`${address}: ${actions} from ${JSON.stringify(before)}`];
      const differing = Object.keys(after).filter((name) => !Bun.deepEquals(before[name], after[name]));
      return differing.filter((name) => !notImported.includes(name)).map((name) => `${address}.${name}`);
    },
  );
  expect(differences).toEqual([]);

  rmSync(join(terraform.directory, "imports.tf"));
  terraform.write({ "terraform.tfstate": state });
}
