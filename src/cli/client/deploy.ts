import { watch } from "node:fs";
import { type Bundle, readDirectory } from "#bundle/index.ts";
import { stopSignal } from "#cli/signals.ts";
import { languageNamed } from "#fission/languages/index.ts";
import { pause, untilAborted } from "#support/async.ts";
import { isProblem, Problem } from "#support/problem.ts";
import type { SettingsRequest } from "#tenancy/functions/requests.ts";
import type { FunctionView } from "#tenancy/functions/view.ts";
import { type ClientOptions, ConsoleClient } from "./console-client.ts";
import { isForeignTo, languageOf, nameOf } from "./detect.ts";
import { reportFailure } from "./failure.ts";
import { print, step } from "./terminal.ts";

export interface DeployOptions
  extends ClientOptions,
    Pick<SettingsRequest, "entrypoint" | "route" | "ttl" | "private" | "env"> {
  name?: string;
  language?: string;
  exclude?: string[];
  watch?: boolean;
}

/** Editors save in several steps. */
const QUIET_MS = 150;

export async function deploy(directory: string, options: DeployOptions): Promise<void> {
  const client = await ConsoleClient.connect(options);
  const name = options.name ?? nameOf(directory);
  const read = (): Promise<Bundle> => readDirectory(directory, { excludes: options.exclude });
  const { entrypoint, route, ttl, env, private: isPrivate } = options;
  let settings: SettingsRequest = JSON.parse(
    JSON.stringify({ entrypoint, route, ttl, env, private: isPrivate }),
  );

  let lastSent: string | undefined;
  async function deployIfChanged(): Promise<void> {
    const code = await read();
    if (code.hash === lastSent) return;
    // After a failure, a return to the code before it is a change.
    lastSent = undefined;
    const deployed = await send(client, { name, code, settings, language: options.language });
    lastSent = code.hash;
    // Sending them again would restart the TTL on every save.
    settings = {};
    print(options, deployed, deployed.url ?? `${name} is deployed, and has no route.`);
  }
  await (options.watch ? keepDeploying(directory, deployIfChanged, options) : deployIfChanged());
}

interface Shipment {
  name: string;
  code: Bundle;
  settings: SettingsRequest;
  language?: string;
}

async function send(
  client: ConsoleClient,
  { name, code, settings, language }: Shipment,
): Promise<FunctionView> {
  const existing = await client.find(name);
  if (!existing) {
    const fields = { ...settings, name, language: language ?? languageOf(code) };
    return built(client, await step(`Creating ${name}`, () => client.create(fields, code)));
  }
  if (language && languageNamed(language)?.name !== existing.language) {
    throw new Problem(
      "conflict",
      `${name} is in ${existing.language}. Delete it first, or choose another --name.`,
    );
  }
  if (existing.kind === "plain") {
    // Nothing tries its code before that takes the place of the old.
    if (!language && existing.language && isForeignTo(existing.language, code)) {
      throw new Problem(
        "conflict",
        `${name} is in ${existing.language}, and this code seems not to be. Choose another --name, or insist with --language ${existing.language}.`,
      );
    }
    console.error(
      `${name} is a plain Fission function: its new code is not tried, and there is no rollback.`,
    );
  }
  if (existing.managed_by)
    console.error(`${name} is managed by ${existing.managed_by}, whose next run will undo this.`);
  const env = settings.env && { ...(await client.variablesOf(name)).env, ...settings.env };
  const changes = Object.keys(settings).length > 0 ? { ...settings, env } : undefined;
  return built(client, await step(`Updating ${name}`, () => client.replaceCode(name, code, changes)));
}

async function built(client: ConsoleClient, accepted: FunctionView): Promise<FunctionView> {
  const { warnings } = accepted;
  for (const warning of warnings ?? []) console.error(`Warning: ${warning}`);
  let fn: FunctionView | undefined = accepted;
  if (fn.status === "building") {
    await step("Building", async () => {
      while (fn?.status === "building") fn = await pause(300).then(() => client.find(accepted.name));
    });
  }
  if (!fn) throw new Problem("not_found", `${accepted.name} was deleted during its build.`);
  if (fn.buildError) throw new Problem("build_failed", fn.buildError);
  return { ...fn, warnings };
}

/** One deploy at a time; whatever is saved during one is taken up by the next. A failure ends nothing. */
async function keepDeploying(
  directory: string,
  deployIfChanged: () => Promise<void>,
  options: DeployOptions,
): Promise<void> {
  await readDirectory(directory, { excludes: options.exclude });
  const stopping = stopSignal();
  let saved = Promise.withResolvers<void>();
  const watcher = watch(directory, { recursive: true }, () => saved.resolve());
  const loop = async (): Promise<void> => {
    for (;;) {
      await deployIfChanged().catch((error) => {
        if (!isProblem(error) || error.code === "unauthorized") throw error;
        reportFailure(error, options);
      });
      console.error(`Watching ${directory}. Press Ctrl-C to stop.`);
      await saved.promise;
      await pause(QUIET_MS);
      saved = Promise.withResolvers();
    }
  };
  await Promise.race([loop(), untilAborted(stopping)]).finally(() => watcher.close());
}
