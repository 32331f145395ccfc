import { Command, InvalidArgumentError, Option } from "commander";
import { VERSION } from "#app/assets.ts";
import { isProblem } from "#support/problem.ts";
import { addTenantCommands } from "./client/commands.ts";
import { tell } from "./output.ts";

// Each command loads its own code, so that a quick one does not wait for the server's.
const program = new Command("sless").description("Managed functions for a small cloud.").version(VERSION);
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
  .argument("<sub>", "who the tenant is, such as an e-mail address")
  .option("--ttl <duration>", "how long the token lasts", "365d")
  .addOption(dataDir)
  .action(async (sub, options) => (await import("./token.ts")).printToken(sub, options));

program
  .command("backup")
  .description(
    "write this machine's installation, or a cluster's objects, to one file, whether or not it is running",
  )
  .argument("<file>", "such as sless.tar.gz, or - for standard output")
  .addOption(dataDir)
  .addOption(
    new Option("--kubeconfig <path>", "the cluster, in place of this machine's installation").conflicts(
      "dataDir",
    ),
  )
  .option("--namespace <name>", "with --kubeconfig, where the chart is installed (default: sless)")
  .action(async (file, options) => (await import("./backup.ts")).backup(file, options));

program
  .command("restore")
  .description("make a data directory, or a cluster's objects, from a backup")
  .argument("<file>", "what `sless backup` wrote, or - for standard input")
  .addOption(dataDir)
  .option("--replace", "move aside the installation that is there")
  .addOption(
    new Option("--kubeconfig <path>", "an empty cluster, for a cluster's backup").conflicts([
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
  .description("run the sless API's objects on a cluster; its settings are environment variables")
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
      "the cluster, in place of this machine's installation (default: KUBECONFIG)",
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
  .option("--functions <count>", "the rest follow in proportion, unless set", Number)
  .option("--pods <count>", "pods, with pools and builders", Number)
  .option("--packages <count>", "Packages, with previous versions", Number)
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
adminCommand(tenants, "delete <tenant>", "delete a tenant and all that it has, but for its usage")
  .option("--yes", "do not ask")
  .action(async (tenant, options) => (await administer()).remove(tenant, options));
adminCommand(tenants, "adopt", "make tenants of a cluster's fission-<id> and sless-<id> namespaces")
  .option("--dry-run", "report what would be done, and write nothing")
  .option("--expiry-annotation <name>", "the annotation that holds an existing Function's expiry time")
  .action(async (options) => (await import("./adopt.ts")).adopt(options));
adminCommand(program, "doctor", "check a machine or a cluster, and say how to mend each finding").action(
  async (options) => (await import("./doctor.ts")).doctor(options),
);
adminCommand(program, "usage", "print each tenant's calls and GB-seconds")
  .option("--month [YYYY-MM]", "in UTC (default: this month)")
  .option("--csv", "print CSV")
  .action(async (options) => (await administer()).usage(options));

try {
  await program.parseAsync();
  process.exit();
} catch (error) {
  tell(isProblem(error) ? `sless: ${error.message}` : Bun.inspect(error));
  process.exit(1);
}
