import { join } from "node:path";
import { QueueTriggers, WatchTriggers } from "#fission/objects/kinds.ts";
import { LocalEngine } from "#local/engine.ts";
import { SqliteStore } from "#objects/sqlite/store.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { shellWord } from "#support/quoting.ts";
import { LocalTokens } from "#tenancy/local-tokens.ts";
import { examplesDirectory } from "./assets.ts";
import { cacheDirectory, DataDirectory } from "./data-directory.ts";
import { Listener } from "./listener.ts";
import { createLog } from "./logging.ts";
import { startPlatform } from "./platform.ts";
import { readSettings } from "./settings.ts";
import { stopSignal, untilAborted } from "./signals.ts";
import { setUpTerraform } from "./terraform-setup.ts";
import { deployWelcome } from "./welcome.ts";

export interface UpOptions {
  port?: number;
  host: string;
  dataDir?: string;
  sandbox: boolean;
}

const FIRST_TENANT = "local";
const TOKEN_LIFETIME_MS = 365 * 86_400_000;
const DRAIN_MS = 3000;

/** The whole service in one process, until it is told to stop. */
export async function up(options: UpOptions): Promise<void> {
  const given = readSettings(process.env);
  const settings = { ...given, SLESS_ROOT_TENANT: given.SLESS_ROOT_TENANT ?? FIRST_TENANT };
  const log = createLog(settings.SLESS_LOG_LEVEL);
  const stopping = stopSignal();
  await using cleanUp = new AsyncDisposableStack();

  const directory = new DataDirectory(options.dataDir);
  directory.claim();
  cleanUp.defer(() => directory.release());
  const listener = new Listener(options.host, options.port ?? settings.PORT);
  directory.announce(listener.url);

  const store = cleanUp.adopt(new SqliteStore(directory.file("objects.db")), (store) => store.close());
  const engine = await LocalEngine.start({
    store,
    log,
    dataDirectory: directory.path,
    cacheDirectory: cacheDirectory(),
    sandbox: options.sandbox ? "auto" : "off",
    onOutput: ({ namespace, name }, stream, line) => log.debug({ namespace, name, stream }, line),
  });
  cleanUp.defer(() => engine.stop());
  if (!engine.sandbox.active && !isLoopback(options.host)) {
    throw new Problem(
      "forbidden",
      `Without a sandbox (${engine.sandbox.reason}) sless listens on loopback only, not on ${options.host}.`,
    );
  }

  const tokens = new LocalTokens(directory.signingKey());
  const publicUrl = settings.SLESS_PUBLIC_URL ?? listener.url;
  const { signal } = cleanUp.adopt(new AbortController(), (life) => life.abort());
  const idleKinds = [WatchTriggers, QueueTriggers].map(({ kind }) => kind);
  const platform = await startPlatform(
    { store, archives: engine.archives, runner: engine, verifier: tokens, idleKinds },
    { settings, publicUrl, signal, log },
  );
  const example = await deployWelcome(platform, stopping).then(
    (path) => `An example is answering:\n\n  curl ${publicUrl}${path}`,
    (error) => `The example could not be deployed. ${messageOf(error)}`,
  );
  setUpTerraform(directory, {
    endpoint: listener.url,
    token: await tokens.issue(FIRST_TENANT, TOKEN_LIFETIME_MS),
  });
  listener.serve(platform.handle);

  console.log(greeting({ publicUrl, example, directory, sandbox: engine.sandbox }));
  await untilAborted(stopping);
  await listener.close(DRAIN_MS);
}

function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || /^127(\.\d+){3}$/.test(host);
}

interface Greeting {
  publicUrl: string;
  example: string;
  directory: DataDirectory;
  sandbox: LocalEngine["sandbox"];
}

function greeting({ publicUrl, example, directory, sandbox }: Greeting): string {
  const warning = sandbox.active
    ? ""
    : `\nWARNING: there is no sandbox, because ${sandbox.reason}.\n` +
      "Functions run as plain processes and can read your files, so sless listens on loopback only.\n";
  return `sless is up at ${publicUrl}, with its data in ${directory.path}
${warning}
${example}

Deploy a function of your own with Terraform or OpenTofu, in another terminal:

  . ${shellWord(directory.file("env"))}
  cd ${shellWord(join(examplesDirectory, "hello-node"))}
  terraform init && terraform apply

Press Ctrl-C to stop.`;
}
