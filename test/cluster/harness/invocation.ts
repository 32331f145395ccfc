import { existsSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";

export interface Invocation {
  crds: string[];
  nodes: number;
  enforcePolicies: boolean;
  command: string[];
}

function addPath(path: string, earlier: string[]): string[] {
  if (!existsSync(path)) throw new InvalidArgumentError("There is no such file or folder.");
  return [...earlier, path];
}

/** Exits with the usage if the arguments make no sense. */
export function readInvocation(args: string[]): Invocation {
  const program = new Command("run.ts")
    .description("Runs a command beside a Kubernetes cluster that lasts as long as the command does.")
    .option("--crds <path>", "definitions to install first, so that quotas count them at once", addPath, [])
    .addOption(
      new Option("--nodes <count>", "a test can cut the second off").choices(["1", "2"]).default("1"),
    )
    .option("--enforce-policies", "have the kube-router on PATH enforce NetworkPolicies", false)
    .argument("<command...>")
    .passThroughOptions()
    .showHelpAfterError()
    .parse(args, { from: "user" });
  const { crds, nodes, enforcePolicies } = program.opts();
  return { crds, nodes: Number(nodes), enforcePolicies, command: program.args };
}
