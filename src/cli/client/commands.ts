import { type Command, type CommanderError, InvalidArgumentError, type Option } from "commander";
import { isProblem, Problem } from "#support/problem.ts";
import { exitCodes, reportFailure } from "./failure.ts";
import { logOptions } from "./log-options.ts";
import { commaSeparated, settingOptions, wholeNumber } from "./setting-options.ts";

const EXIT_CODES = `Exit codes: 0 done, ${exitCodes.usage} bad arguments, ${exitCodes.notSignedIn} not signed in, ${exitCodes.notFound} not found,
${exitCodes.functionFailed} the function did not build, load or succeed, ${exitCodes.unavailable} the service cannot be reached, ${exitCodes.failed} anything else.`;

const actions = (): Promise<typeof import("./actions.ts")> => import("./actions.ts");
const domainActions = (): Promise<typeof import("./domains.ts")> => import("./domains.ts");
const versionActions = (): Promise<typeof import("./versions.ts")> => import("./versions.ts");
const keyActions = (): Promise<typeof import("./keys.ts")> => import("./keys.ts");

/** Collects repeated options such as `NAME=value`. */
function pairs(
  separator: string,
  form: string,
): (text: string, earlier?: Record<string, string>) => Record<string, string> {
  return (text, earlier) => {
    const at = text.indexOf(separator);
    if (at < 1) throw new InvalidArgumentError(`It must be ${form}.`);
    const [name, value] = [text.slice(0, at), text.slice(at + 1)];
    return {
      ...earlier,
      ...(separator === ":" ? { [name.toLowerCase()]: value.trim() } : { [name]: value }),
    };
  };
}

/** Collects secrets unread, since commander repeats an argument that it refuses. */
function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Collects `GET,POST`, or the same as repeated options. */
function methodList(text: string, earlier: string[] = []): string[] {
  return commaSeparated(text.toUpperCase(), earlier);
}

/** A tenant's daily work. */
export function addTenantCommands(program: Command, dataDir: Option): void {
  const command = (usage: string, description: string, examples: string[], parent = program): Command =>
    parent
      .command(usage)
      .description(description)
      .addOption(dataDir)
      .option("--json", "print JSON, one value a line")
      .addHelpText(
        "after",
        `\nExamples:\n${examples.map((example) => `  ${example}\n`).join("")}\n${EXIT_CODES}`,
      )
      .exitOverride(exitForUsage);

  command("login <url>", "sign in to a service, through the browser or with a token or key", [
    "sless login https://functions.example.com",
    "sless login https://functions.example.com < token.txt",
  ])
    .option("--browser", "sign in through the browser, even if standard input is not a terminal")
    .option("--paste", "ask for a token or a key, even if the service has a sign-in page")
    .action(reporting(async (url, options) => (await import("./login.ts")).login(url, options)));

  command("logout", "forget the saved login, and revoke its refresh token", ["sless logout"]).action(
    reporting(async (options) => (await import("./login.ts")).logout(options)),
  );

  const deploy = command(
    "deploy <directory>",
    "create or update a function, and print its URL once the new code is serving",
    [
      "sless deploy ./hello",
      "sless deploy . --name api --env MODE=test --ttl 1h",
      "sless deploy . --route '/shop/*' --build-env-vars NPM_TOKEN",
      "sless deploy . --rollout steps=10,50 --rollout interval=2m",
      "sless deploy . --watch",
    ],
  )
    .option("--name <name>", "the function's name (default: the directory's)")
    .option("--watch", "deploy again whenever a file is saved")
    .option("--no-traffic", "create the new version, but send it no traffic")
    .option("--language <name>", "one of nodejs, python, go, php, ruby or perl (default: detected)")
    .option(
      "--build-env-vars <NAME[=value]>",
      "set a secret variable for the build; a bare NAME takes its value from your environment; may be repeated",
      repeated,
    )
    .option(
      "--route <path>",
      "the function's path; a trailing /* matches every path below it too (default: /<name>, or /<name>/* for an app)",
    )
    .option(
      "--methods <methods>",
      "the route's methods, such as GET,POST, or * for all (default: GET,POST, or * for a route with /*)",
      methodList,
    )
    .option("--env <NAME=value>", "set an environment variable; may be repeated", pairs("=", "NAME=value"))
    .option(
      "--secret-env <NAME[=value]>",
      "set a secret variable; a bare NAME takes its value from your environment; may be repeated",
      repeated,
    )
    .option("--ttl <duration>", "delete the function after this long, such as 30m or 7d")
    .option("--exclude <pattern...>", "leave out files, as in .gitignore")
    .action(
      reporting(async (directory, options) => (await import("./deploy.ts")).deploy(directory, options)),
    );
  for (const option of settingOptions()) deploy.addOption(option);

  command("list", "list your functions, with their status and URL", [
    "sless list",
    "sless list --json",
  ]).action(reporting(async (options) => (await actions()).list(options)));

  command("invoke <name>", "call a function, and print the response body", [
    `sless invoke hello --data '{"name": "Ann"}'`,
    "sless invoke api -X GET --path '/users?page=2' -H 'Accept: text/csv'",
  ])
    .option("-d, --data <body>", "the request body; @file reads a file, and @- reads standard input")
    .option("-X, --method <method>", "the HTTP method (default: POST)")
    .option("--path <path>", "the path that the function sees (default: /)")
    .option("--version <number>", "call this kept version, whether or not it has traffic", wholeNumber)
    .option("-H, --header <header>", "a header; may be repeated", pairs(":", "Name: value"))
    .option("--async", "queue the call and print its id; it runs later, with retries")
    .action(reporting(async (name, options) => (await import("./invoke.ts")).invoke(name, options)));

  command("result <id>", "show the state of an async call, and print its response", [
    'sless result "$(sless invoke report --async)" --wait',
  ])
    .option("--wait", "wait until the call has succeeded or has failed permanently")
    .action(reporting(async (id, options) => (await import("./invoke.ts")).result(id, options)));

  const logs = command("logs <name>", "print a function's logs, or its calls with their log lines", [
    "sless logs hello -f",
    "sless logs hello --failed",
    "sless logs hello --request 6f1c0d52-8a47-4c0e-9d3b-2b7e5a91c4f8",
    "sless logs hello --grep timeout --since 2h",
  ]).action(reporting(async (name, options) => (await import("./logs.ts")).logs(name, options)));
  for (const option of logOptions()) logs.addOption(option);

  command(
    "rollback <name>",
    "go back to the previous code and variables, or end a rollout, and print what changed",
    ["sless rollback hello", "sless rollback hello --to 3"],
  )
    .option("--to <number>", "the version to go back to", wholeNumber)
    .action(reporting(async (name, options) => (await versionActions()).rollback(name, options)));

  command(
    "versions <name>",
    "list a function's versions, with each one's author, changes and share of the calls",
    ["sless versions hello"],
  ).action(reporting(async (name, options) => (await versionActions()).list(name, options)));

  command("traffic <name> [weights...]", "show how calls are split between versions, or split them", [
    "sless traffic hello",
    "sless traffic hello 2=80 4=20",
  ]).action(
    reporting(async (name, weights, options) => (await versionActions()).traffic(name, weights, options)),
  );

  command("audit [name]", "print who changed what, newest first", ["sless audit", "sless audit hello"])
    .option("-n, --lines <count>", "how many of the latest changes to print, up to 1000", wholeNumber, 100)
    .action(reporting(async (name, options) => (await actions()).audit(name, options)));

  command("discard <name>", "discard the code of a failed deploy; the serving version is not affected", [
    "sless discard hello",
  ])
    .option("-y, --yes", "do not ask for confirmation, even on a terminal")
    .action(reporting(async (name, options) => (await actions()).discard(name, options)));

  command(
    "delete <name>",
    "delete a function, with its routes and history, after listing what depends on it",
    ["sless delete hello --yes"],
  )
    .option("-y, --yes", "do not ask for confirmation, even on a terminal")
    .action(reporting(async (name, options) => (await actions()).remove(name, options)));

  const keys = program.command("keys").description("manage API keys").exitOverride(exitForUsage);
  command(
    "create <name>",
    "create an API key, and print it; it is shown only once",
    [
      "sless keys create ci --scopes deploy --expires-in 90d",
      "sless keys create shop --scopes invoke --functions orders,stock",
    ],
    keys,
  )
    .requiredOption("--scopes <scopes>", "one or more of read, deploy, invoke and publish", commaSeparated)
    .option("--functions <names>", "limit the key to these functions (default: all)", commaSeparated)
    .option("--expires-in <duration>", "the key's lifetime, such as 12h or 90d (default: never)")
    .action(reporting(async (name, options) => (await keyActions()).create(name, options)));
  command("list", "list your keys, with the last use of each", ["sless keys list"], keys).action(
    reporting(async (options) => (await keyActions()).list(options)),
  );
  command(
    "revoke <key>",
    "revoke a key, given by its id, name or value, and the keys that it created",
    ["sless keys revoke ci"],
    keys,
  ).action(reporting(async (key, options) => (await keyActions()).revoke(key, options)));

  const domains = program
    .command("domains")
    .description("put functions on your own domains")
    .exitOverride(exitForUsage);
  command(
    "add <host> <function>",
    "claim a host for a function, or move it to another, and print the DNS records to publish",
    ["sless domains add shop.example.com shop", "sless domains add shop.example.com shop --wait"],
    domains,
  )
    .option("--wait", "wait until the domain is ready")
    .action(reporting(async (host, name, options) => (await domainActions()).add(host, name, options)));
  command("list", "list your domains, and what each is waiting for", ["sless domains list"], domains).action(
    reporting(async (options) => (await domainActions()).list(options)),
  );
  command("remove <host>", "remove a domain", ["sless domains remove shop.example.com"], domains).action(
    reporting(async (host, options) => (await domainActions()).remove(host, options)),
  );
}

/** Commander has printed the help or the error, and may not have read as far as `--json`. */
function exitForUsage({ exitCode, message }: CommanderError): never {
  if (exitCode === 0) process.exit(0);
  if (process.argv.includes("--json"))
    reportFailure(new Problem("bad_request", message.replace(/^error: /, "")), { json: true });
  process.exit(exitCodes.usage);
}

type Action = Parameters<Command["action"]>[0];

/** Turns a Problem into its message and its exit code. */
function reporting(action: Action): Action {
  return async function (this: Command, ...args: unknown[]): Promise<void> {
    try {
      await action.apply(this, args);
    } catch (error) {
      if (!isProblem(error)) throw error;
      process.exitCode = reportFailure(error, this.opts());
    }
  };
}
