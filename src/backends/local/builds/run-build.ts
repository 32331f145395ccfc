import { addAbortListener } from "node:events";
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { holdsCode, loadArchive } from "#backends/fission/archives.ts";
import { type Environment, Environments, type Package } from "#backends/fission/objects/kinds.ts";
import { withoutKey } from "#backends/fission/sealed-variables.ts";
import { type EngineContext, getReferenced } from "#backends/local/context.ts";
import { unpack } from "#backends/local/processes/code-files.ts";
import type { Tail } from "#backends/local/sandbox/output.ts";
import { limitedBuild } from "#backends/local/sandbox/resource-limits.ts";
import type { Launch } from "#backends/local/sandbox/sandbox.ts";
import { languageOf } from "#backends/local/toolchains.ts";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import {
  CACHE_FOLDER,
  CACHE_SIZE_VARIABLE,
  cacheMbWithin,
  HAS_SERVER_VARIABLE,
} from "#languages/build-order.ts";
import { MB } from "#support/bodies.ts";
import { removeTree } from "#support/files.ts";
import { coded, type Message } from "#support/messages/index.ts";
import { MountSet } from "#support/mount-set.ts";
import { Problem } from "#support/problem.ts";
import type { BuildCaches } from "./build-caches.ts";
import { DiskLimit } from "./disk-limit.ts";
import { collectOutput } from "./output.ts";

export interface Build {
  owner: Package;
  output: Tail;
  signal: AbortSignal;
  caches: BuildCaches;
}

/** Builds a Package's source in the sandbox, and returns its deployment archive. */
export async function runBuild(context: EngineContext, build: Build): Promise<Uint8Array> {
  const { owner } = build;
  const environment = await getReferenced(context.store, Environments, owner, owner.spec.environment);
  const command = commandOf(owner, environment);
  if (!holdsCode(owner.spec.source)) throw new Problem("invalid", coded("package_without_source"));
  const source = await loadArchive(context.archives, owner.metadata.namespace, owner.spec.source);

  const directory = await mkdtemp(join(context.runDirectory, "build-"));
  try {
    const launch = await prepare(context, directory, source, environment);
    const disk = new DiskLimit(directory, context.limits.buildDiskBytes);
    await build.caches.during(owner, join(directory, "home", CACHE_FOLDER), () =>
      execute(context, { ...launch, command }, build, disk),
    );
    return await collectOutput(
      join(directory, "packages", "deploy"),
      context.limits.archive,
      environment.spec.keeparchive ?? false,
    );
  } finally {
    await removeTree(directory);
  }
}

function commandOf(owner: Package, { metadata, spec }: Environment): string[] {
  if (spec.version < 2 || !spec.builder?.image) {
    throw new Problem("build_failed", coded("environment_without_builder", { name: metadata.name }));
  }
  const command = owner.spec.buildcmd?.trim() || spec.builder.command?.trim();
  if (command) return command.split(/ +/);
  throw new Problem("build_failed", coded("no_build_command"));
}

type Workspace = Pick<Launch, "mounts" | "cwd" | "env">;

async function prepare(
  context: EngineContext,
  directory: string,
  source: Uint8Array,
  environment: Environment,
): Promise<Workspace> {
  const mounts = new MountSet(context.sandbox.status.active);
  const toolchain = await context.toolchains.get(languageOf(environment));
  const { scripts, env } = await toolchain.builder(mounts);
  for (const name of ["tools", "packages", "home"]) await mkdir(join(directory, name));
  for (const [name, script] of Object.entries(scripts)) {
    await writeFile(join(directory, "tools", name), `#!/bin/sh\nset -e\n${script}\n`, { mode: 0o755 });
  }
  // Without a sandbox, npm would install into a project in a parent folder.
  await writeFile(join(directory, "package.json"), "{}");
  const { files } = await unpack(
    source,
    context.limits.archive,
    join(directory, "packages", "source"),
    false,
  );

  const tools = mounts.expose(join(directory, "tools"), "/opt/sless/tools");
  const packages = mounts.expose(join(directory, "packages"), "/packages", { writable: true });
  // Package managers keep their caches here, so no two builds share one.
  const home = mounts.expose(join(directory, "home"), "/home/builder", { writable: true });
  const sourcePath = join(packages, "source");
  return {
    mounts,
    cwd: files === undefined ? dirname(sourcePath) : sourcePath,
    env: {
      ...env,
      PATH: `${tools}:${env.PATH}`,
      HOME: home,
      TMPDIR: home,
      LANG: "C.UTF-8",
      [HAS_SERVER_VARIABLE]: "true",
      [CACHE_SIZE_VARIABLE]: String(cacheMbWithin(context.limits.buildDiskBytes / MB)),
      SRC_PKG: sourcePath,
      DEPLOY_PKG: join(packages, "deploy"),
    },
  };
}

async function execute(
  { sandbox, limits }: EngineContext,
  { command, ...workspace }: Workspace & { command: string[] },
  { owner, output, signal }: Build,
  disk: DiskLimit,
): Promise<void> {
  const { namespace } = owner.metadata;
  const reaches = await sandbox.networks.forBuild(namespace, workspace.env, (line) => output.add(line));
  signal.throwIfAborted();
  const child = sandbox.spawn({
    ...workspace,
    namespace,
    reaches,
    command: limitedBuild(sandbox, command),
    // A leftover process could replace the output with symlinks while it is being read.
    leavesNothingRunning: true,
    onLine: (_, line) => output.add(line),
  });
  const deadline = AbortSignal.timeout(limits.buildMs);
  using _killer = addAbortListener(AbortSignal.any([signal, deadline]), () => child.kill());
  const ended = new AbortController();
  const watching = disk.watch(child.pid, ended.signal);
  watching.catch(() => child.kill());
  const exit = await child.exited;
  const isLate = deadline.aborted;
  ended.abort();
  await watching;
  signal.throwIfAborted();
  // A quick build ends between two measurements, and must have the same outcome as a slow one.
  await disk.check();

  if (isLate) throw new Problem("timeout", coded("build_timed_out", { seconds: limits.buildMs / 1000 }));
  if (!exit.succeeded) throw new Problem("build_failed", describeFailure(command, exit.description));
}

/** Our own script has named the step that failed, and its command would mean nothing to a tenant. */
function describeFailure(command: string[], exit: string): Message {
  return command.some((word) => word.startsWith(`${BUILD_FOLDER}/`))
    ? coded("build_ended_badly", { exit })
    : coded("build_command_failed", { command: withoutKey(command.join(" ")), exit });
}
