import { watch } from "node:fs";
import type { FunctionView } from "#api/console/function-view.ts";
import type { SettingsRequest } from "#api/console/requests.ts";
import type { Bundle } from "#bundle/index.ts";
import { tell } from "#cli/output.ts";
import { awaitRollout } from "#functions/await-rollout.ts";
import { isApp } from "#languages/handler-styles.ts";
import { languageNamed } from "#languages/index.ts";
import { OPERATOR } from "#store/labels.ts";
import { pause, untilAborted } from "#support/async.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { stopSignal } from "#support/signals.ts";
import { type ClientOptions, type ConsoleClient, connect } from "./console-client.ts";
import { isForeignTo, languageOf, nameOf } from "./detect.ts";
import { reportFailure } from "./failure.ts";
import { readProject } from "./project.ts";
import { settingsInOptions } from "./setting-options.ts";
import { print, step } from "./terminal.ts";

export interface DeployOptions
  extends ClientOptions,
    Pick<SettingsRequest, "route" | "methods" | "ttl" | "env"> {
  secretEnv?: string[];
  buildEnvVars?: string[];
  name?: string;
  language?: string;
  exclude?: string[];
  watch?: boolean;
  /** False with `--no-traffic`. */
  traffic?: boolean;
}

/** Editors save in several steps. */
const QUIET_MS = 150;

export async function deploy(directory: string, options: DeployOptions): Promise<void> {
  let settings = settingsIn(options);
  const client = await connect(options);
  const name = options.name ?? nameOf(directory);
  const noTraffic = options.traffic === false || undefined;
  const read = (): Promise<Bundle> => readProject(directory, { excludes: options.exclude, warn });

  let lastSent: string | undefined;
  async function deployIfChanged(): Promise<void> {
    const code = await read();
    if (code.hash === lastSent) return;
    // After a failure, a return to the code before it is a change.
    lastSent = undefined;
    const deployed = await send(client, { name, code, settings, language: options.language, noTraffic });
    lastSent = code.hash;
    // Sending them again would restart the TTL on every save.
    settings = {};
    if (noTraffic) {
      const { latest_version: number } = deployed;
      if (number === deployed.version)
        return print(options, deployed, `Version ${number} of ${name} has this code, and serves already.`);
      const next = `Try it with \`sless invoke ${name} --version ${number}\`, and give it calls with \`sless traffic\`.`;
      return print(options, deployed, `Version ${number} of ${name} is deployed. ${next}`);
    }
    if (deployed.app_url && isApp(deployed.handler_style ?? undefined))
      tell(`Its own host: ${deployed.app_url}`);
    print(options, deployed, deployed.url ?? `${name} is deployed, and has no route.`);
  }
  await (options.watch ? keepDeploying(directory, deployIfChanged, options) : deployIfChanged());
}

/** Only those that were given, so that the function keeps the rest. */
function settingsIn(options: DeployOptions): SettingsRequest {
  const { route, methods, ttl, env } = options;
  const settings: SettingsRequest = {
    ...settingsInOptions(options),
    ...{ route, methods, ttl, env },
    secret_env: secretsIn("--secret-env", options.secretEnv),
    build_env_vars: secretsIn("--build-env-vars", options.buildEnvVars),
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

function secretsIn(flag: string, texts: string[] | undefined): Record<string, string> | undefined {
  return (
    texts &&
    Object.fromEntries(texts.map((text, index) => secretVariable(`${flag} number ${index + 1}`, text)))
  );
}

/** Reads `NAME=value`, or a bare `NAME`, whose value is the environment's and so stays out of shell history. */
function secretVariable(place: string, text: string): [string, string] {
  const at = text.indexOf("=");
  if (at > 0) return [text.slice(0, at), text.slice(at + 1)];
  const value = process.env[text];
  if (typeof value === "string") return [text, value];
  // The text may be the secret itself, as `$NPM_TOKEN` in place of `NPM_TOKEN` gives.
  throw new Problem("bad_request", `${place} is neither NAME=value nor the name of an exported variable.`);
}

interface DeployInput {
  name: string;
  code: Bundle;
  settings: SettingsRequest;
  language?: string;
  noTraffic?: true;
}

async function send(client: ConsoleClient, input: DeployInput): Promise<FunctionView> {
  const { name, code, settings, language, noTraffic } = input;
  const existing = await client.find(name);
  if (!existing && noTraffic)
    throw new Problem("not_found", `${name} does not exist, and its first deploy must take the calls.`);
  if (!existing) {
    const fields = { ...settings, name, language: language ?? languageOf(code) };
    return built(client, await step(`Creating ${name}`, () => client.create(fields, code)));
  }
  checkUpdate(existing, input);
  const env = settings.env && { ...(await client.variablesOf(name)).env, ...settings.env };
  const changes = Object.keys(settings).length > 0 ? { ...settings, env } : undefined;
  return built(
    client,
    await step(`Updating ${name}`, () =>
      client.replaceCode(name, code, { settings: changes, no_traffic: noTraffic }),
    ),
  );
}

/** Refuses code that cannot take the function's place, and tells of what may surprise. */
function checkUpdate(existing: FunctionView, { name, code, settings, language }: DeployInput): void {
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
    tell(`${name} is a plain Fission function: its new code is not tried, and there is no rollback.`);
  }
  // The operator lets another door's change stand.
  if (existing.managed_by === OPERATOR)
    tell(`${name} is managed through /v1. If that is by Terraform, its next apply will undo this.`);
  else if (existing.managed_by)
    tell(`${name} is managed by ${existing.managed_by}, whose next run will undo this.`);
  if (settings.methods && !(settings.route ?? existing.route))
    warn(`--methods is ignored, since ${name} has no route. Give it one with --route.`);
}

async function built(client: ConsoleClient, accepted: FunctionView): Promise<FunctionView> {
  const early = accepted.warnings ?? [];
  early.forEach(warn);
  const read = (): Promise<FunctionView | undefined> => client.find(accepted.name);
  let fn = await afterBuild(accepted, read);
  if (!fn) throw new Problem("not_found", `${accepted.name} was deleted during its build.`);
  fn = await awaitRollout(fn, { read, onProgress: tell });
  if (fn.buildError) throw new Problem("build_failed", fn.buildError);
  const late = fn.warnings?.filter((warning) => !early.includes(warning)) ?? [];
  late.forEach(warn);
  // The other languages have one style, so there is nothing to tell.
  if (fn.handler_style && !fn.start_command && languageNamed(fn.language ?? "")?.handlerStyles)
    tell(`Handler style: ${fn.handler_style}`);
  const warnings = [...early, ...late];
  return warnings.length > 0 ? { ...fn, warnings } : fn;
}

async function afterBuild(
  accepted: FunctionView,
  read: () => Promise<FunctionView | undefined>,
): Promise<FunctionView | undefined> {
  let fn: FunctionView | undefined = accepted;
  const isBuilding = (): boolean => fn?.status === "building" && fn.rollout_status?.state !== "running";
  while (isBuilding()) {
    const reason = fn?.build_wait;
    if (reason) tell(reason);
    await step(reason ? "Waiting" : "Building", async () => {
      while (isBuilding() && fn?.build_wait === reason) fn = await pause(300).then(read);
    });
  }
  return fn;
}

function warn(warning: string): void {
  tell(`Warning: ${warning}`);
}

/** One deploy at a time; whatever is saved during one is taken up by the next. A failure ends nothing. */
async function keepDeploying(
  directory: string,
  deployIfChanged: () => Promise<void>,
  options: DeployOptions,
): Promise<void> {
  await readProject(directory, { excludes: options.exclude, warn() {} });
  const stopping = stopSignal();
  let saved = Promise.withResolvers<void>();
  const watcher = watch(directory, { recursive: true }, () => saved.resolve());
  const loop = async (): Promise<void> => {
    for (;;) {
      await deployIfChanged().catch((error) => {
        if (!isProblem(error) || error.code === "unauthorized") throw error;
        reportFailure(error, options);
      });
      tell(`Watching ${directory}. Press Ctrl-C to stop.`);
      await saved.promise;
      await pause(QUIET_MS);
      saved = Promise.withResolvers();
    }
  };
  await Promise.race([loop(), untilAborted(stopping)]).finally(() => watcher.close());
}
