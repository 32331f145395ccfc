import { existsSync } from "node:fs";
import { Command, InvalidArgumentError } from "commander";

export interface Invocation {
  crds: string[];
  command: string[];
}

function addPath(path: string, earlier: string[]): string[] {
  if (!existsSync(path)) throw new InvalidArgumentError("There is no such file or folder.");
  return [...earlier, path];
}

/** Exits with the usage if the arguments make no sense. */
export function readInvocation(args: string[]): Invocation {
  const program = new Command("run.ts")
    .description("Runs a command beside a one-node Kubernetes that lasts as long as the command does.")
    .option("--crds <path>", "definitions to install first, so that quotas count them at once", addPath, [])
    .argument("<command...>")
    .passThroughOptions()
    .showHelpAfterError()
    .parse(args, { from: "user" });
  return { crds: program.opts().crds, command: program.args };
}
