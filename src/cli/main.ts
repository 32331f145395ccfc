import { Command, InvalidArgumentError, Option } from "commander";
import { isProblem } from "#support/problem.ts";
import { VERSION } from "./assets.ts";

// Each command loads its own code, so that a quick one does not wait for the server's.
const program = new Command("sless").description("Managed functions for a small cloud.").version(VERSION);

const dataDir = new Option(
  "--data-dir <directory>",
  "the installation's data (default: SLESS_DATA_DIR, or ~/.local/share/sless)",
);

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(text);
}

program
  .command("up")
  .description("run the whole service on this machine")
  .option("--port <number>", "the port to listen on; 0 picks a free one (default: PORT, or 8090)", parsePort)
  .option("--host <address>", "the address to listen on", "127.0.0.1")
  .addOption(dataDir)
  .option("--no-sandbox", "run functions as plain processes, even where bubblewrap works")
  .action(async (options) => (await import("./up.ts")).up(options));

program
  .command("token")
  .description("print a token for a tenant of this machine's installation")
  .argument("<sub>", "who the tenant is, such as an e-mail address")
  .option("--ttl <duration>", "how long the token lasts", "365d")
  .addOption(dataDir)
  .action(async (sub, options) => (await import("./token.ts")).printToken(sub, options));

try {
  await program.parseAsync();
  process.exit();
} catch (error) {
  console.error(isProblem(error) ? `sless: ${error.message}` : error);
  process.exit(1);
}
