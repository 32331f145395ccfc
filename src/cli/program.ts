// The commands and their flags. `npm run docs` makes docs/reference/cli.md from these help texts.
import { Command, InvalidArgumentError, Option } from "commander";
import { VERSION } from "#app/assets.ts";
import { addTenantCommands } from "./client/commands.ts";

// Each command loads its own code, so that a quick one does not wait for the server's.
export const program = new Command("sless")
  .description("Managed functions for a small cloud.")
  .version(VERSION);
// Otherwise `invoke --version 3` would print the program's own version, as it does after any other command.
program.enablePositionalOptions(["invoke", "logs"].includes(process.argv[2] ?? ""));

const dataDir = new Option(
  "--data-dir <directory>",
  "the installation's data (default: SLESS_DATA_DIR, or ~/.local/share/sless)",
);

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(text);
}

addTenantCommands(program, dataDir);

program
  .command("up")
  .description("run the whole service on this machine")
  .option("--port <number>", "the port to listen on; 0 picks a free one (default: PORT, or 8090)", parsePort)
  .option("--host <address>", "the address to listen on", "127.0.0.1")
  .addOption(dataDir)
  .option("--no-sandbox", "run functions as plain processes, even where bubblewrap works")
  .action(async (options) => (await import("#app/up.ts")).up(options));

program
  .command("token")
  .description("print a token for a tenant of this machine's installation")
  .argument("<sub>", "the tenant's subject, such as an e-mail address")
  .option("--ttl <duration>", "how long the token lasts", "365d")
  .addOption(dataDir)
  .action(async (sub, options) => (await import("./token.ts")).printToken(sub, options));

program
  .command("backup")
  .description(
    "back up this machine's installation or a cluster's objects to one file; sless may be running or stopped",
  )
  .argument("<file>", "the file to write, such as sless.tar.gz, or - for standard output")
  .addOption(dataDir)
  .addOption(
    new Option(
      "--kubeconfig <path>",
      "back up this cluster instead of this machine's installation",
    ).conflicts("dataDir"),
  )
  .option(
    "--namespace <name>",
    "with --kubeconfig, the namespace that the chart is installed in (default: sless)",
  )
  .action(async (file, options) => (await import("./backup.ts")).backup(file, options));

program
  .command("restore")
  .description("restore a data directory or a cluster's objects from a backup")
  .argument("<file>", "a file from `sless backup`, or - for standard input")
  .addOption(dataDir)
  .option("--replace", "move an existing installation out of the way first")
  .addOption(
    new Option("--kubeconfig <path>", "restore a cluster's backup into this empty cluster").conflicts([
      "dataDir",
      "replace",
    ]),
  )
  .action(async (file, options) => (await import("./backup.ts")).restore(file, options));

program
  .command("server")
  .description("run the service on a cluster; its settings are environment variables")
  .option("--host <address>", "the address to listen on", "0.0.0.0")
  .action(async (options) => (await import("#app/server.ts")).server(options));

program
  .command("operator")
  .description(
    "run the controller of the sless.io objects on a cluster; its settings are environment variables",
  )
  .option("--host <address>", "the address of its health check and metrics", "0.0.0.0")
  .action(async (options) => (await import("#app/operator.ts")).operator(options));

/** Works on this machine's installation, or on the cluster if there is a kubeconfig. */
function adminCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .addOption(dataDir)
    .option(
      "--kubeconfig <path>",
      "use this cluster instead of this machine's installation (default: KUBECONFIG)",
    )
    .option("--json", "print JSON");
}

const administer = (): Promise<typeof import("./administer.ts")> => import("./administer.ts");
const tenants = program
  .command("tenants")
  .description("manage tenants, each named by its subject, id or namespace");

adminCommand(tenants, "list", "list every tenant").action(async (options) =>
  (await administer()).list(options),
);
adminCommand(tenants, "find <text>", "find tenants by part of a subject, a function's name or a URL").action(
  async (text, options) => (await administer()).find(text, options),
);
adminCommand(tenants, "quota <tenant>", "show a tenant's quota, or change it")
  .option("--functions <count>", "the number of functions; figures that are not set scale with it", Number)
  .option("--pods <count>", "the number of pods, including pools and builders", Number)
  .option("--packages <count>", "the number of Packages, including previous versions", Number)
  .option("--requests-cpu <quantity>", "CPU requested by all pods")
  .option("--requests-memory <quantity>", "memory requested by all pods")
  .option("--limits-cpu <quantity>", "CPU limits of all pods")
  .option("--limits-memory <quantity>", "memory limits of all pods")
  .option("--reset", "go back to the defaults")
  .action(async (tenant, options) => (await administer()).quota(tenant, options));
adminCommand(tenants, "suspend <tenant>", "refuse a tenant's requests, and calls of its functions").action(
  async (tenant, options) => (await administer()).suspend(tenant, options),
);
adminCommand(tenants, "resume <tenant>", "end a suspension").action(async (tenant, options) =>
  (await administer()).resume(tenant, options),
);
adminCommand(
  tenants,
  "delete <tenant>",
  "delete a tenant and everything that it owns, except its usage records",
)
  .option("--yes", "do not ask for confirmation")
  .action(async (tenant, options) => (await administer()).remove(tenant, options));
adminCommand(tenants, "adopt", "turn a cluster's fission-<id> and sless-<id> namespaces into tenants")
  .option("--dry-run", "report what would be done, and write nothing")
  .option("--expiry-annotation <name>", "the annotation that holds an existing Function's expiry time")
  .action(async (options) => (await import("./adopt.ts")).adopt(options));
adminCommand(program, "doctor", "check a machine or a cluster, and say how to fix each problem").action(
  async (options) => (await import("./doctor.ts")).doctor(options),
);
adminCommand(program, "usage", "print each tenant's calls and GB-seconds")
  .option("--month [YYYY-MM]", "the month, in UTC (default: this month)")
  .option("--csv", "print CSV")
  .action(async (options) => (await administer()).usage(options));
