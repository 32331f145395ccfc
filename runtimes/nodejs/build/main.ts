// Builds the code in the working directory as its order says. It runs in Fission's stock builder, in the
// local engine and in the base image of the pods driver.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BUILD_FOLDER, BUILD_REPORT, type BuildReport } from "#languages/adapter.ts";
import { type NodeOrder, ORDER_FILE, SEALED_FILE } from "#languages/build-order.ts";
import { Build, BuildFailure } from "./build.ts";
import { Cache } from "./cache.ts";
import { type Installed, installAndSave, restoreInstall } from "./cached-install.ts";
import { compile } from "./compile.ts";
import { remove, withFilesRestored } from "./files.ts";
import { emptyUnsetVariables, LOCK_FILES, removeRecords } from "./install.ts";
import { replaceLinks } from "./links.ts";
import { fetchManager, type Manager } from "./managers.ts";
import { trimNext } from "./next.ts";
import { passedLimit } from "./size.ts";
import { fileTime, readVariables, warnOfLeaks } from "./variables.ts";

const REPORT = join(BUILD_FOLDER, BUILD_REPORT);
const SCRIPT = "build.cjs";
const ADAPTER = "sless_adapter.mjs";

async function main(build: Build): Promise<void> {
  const order: NodeOrder = JSON.parse(readFileSync(join(BUILD_FOLDER, ORDER_FILE), "utf8"));
  if (order.needsVariables && Object.keys(build.variables).length === 0)
    throw new BuildFailure("The build's variables were discarded when it first ended. Deploy again.");
  const planned: Partial<BuildReport> = existsSync(REPORT) ? JSON.parse(readFileSync(REPORT, "utf8")) : {};
  for (const warning of planned.warnings ?? []) build.warn(warning);
  remove(...[ORDER_FILE, SEALED_FILE, SCRIPT].map((name) => join(BUILD_FOLDER, name)));
  build.cache = order.cache && new Cache(build, order.cache);

  const startedAt = fileTime(build);
  const { compiled, installed, installedAt } = await withFilesRestored([ADAPTER, ...LOCK_FILES], () => {
    // The project's own compiler or linter would take it for one of the project's files.
    remove(ADAPTER);
    return follow(build, order);
  });
  warnOfLeaks(build, { startedAt, installedAt });
  replaceLinks(build, compiled ?? {});
  build.cache?.prune();
  const own = build.warnings.filter((warning) => !planned.warnings?.includes(warning));
  const report: BuildReport = {
    ...planned,
    format: 1,
    warnings: build.warnings,
    compiled,
    installed: installed && { ...installed, warnings: own },
  };
  writeFileSync(REPORT, JSON.stringify(report));
  if (process.env.DEPLOY_PKG) renameSync(build.root, process.env.DEPLOY_PKG);
}

async function follow(
  build: Build,
  order: NodeOrder,
): Promise<Pick<BuildReport, "compiled"> & { installed?: Installed; installedAt: number }> {
  const { manager, installed } = await provideDependencies(build, order);
  const installedAt = fileTime(build);

  if (order.command) await build.must(["sh", "-c", order.command], { subject: "build_command" });
  if (manager && order.scriptFolder) {
    const advice = 'To serve the code as it is, set build_command to "".';
    await build.must([manager.program, "run", order.scriptName ?? "build"], {
      cwd: order.scriptFolder,
      advice,
    });
  }
  const compiled = order.compiles ? await compile(build, order.compiles) : undefined;
  const wasPruned = order.installs && (await shrink(build, manager, order));
  return { compiled, installed: wasPruned ? undefined : installed, installedAt };
}

/** The manager is fetched only if it has something to do. */
async function provideDependencies(
  build: Build,
  order: NodeOrder,
): Promise<{ manager?: Manager; installed?: Installed }> {
  const installed = await restoreInstall(build, order.cache?.keys ?? []);
  const mustInstall = order.installs && !installed;
  if (installed) emptyUnsetVariables(build);
  if (!(mustInstall || order.command || order.scriptFolder)) return { installed };
  const manager = await fetchManager(build, order.manager);
  return mustInstall ? installAndSave(build, manager, order.cache) : { manager, installed };
}

/** Dev dependencies stay if they fit, since code may require one as it runs. Resolves to whether they were removed. */
async function shrink(build: Build, manager: Manager | undefined, order: NodeOrder): Promise<boolean> {
  const { limits, scriptFolder = "." } = order;
  remove(".yarn/cache");
  await trimNext(build, scriptFolder);
  const passed = passedLimit(build.root, limits);
  if (passed) {
    const { program, prune } = manager ?? (await fetchManager(build, order.manager));
    await build.must([program, ...prune]);
    // Pruning may install again what was missing.
    await trimNext(build, scriptFolder);
    build.warn(
      `Dev dependencies were removed after the build, since with them the code passes the limit of ${passed}.`,
    );
  }
  removeRecords();
  return passed !== undefined;
}

/** Fission starts a failed build again in the half-built folder, and reports only what its last try prints. */
function leaveFailure({ logged }: Build): void {
  mkdirSync(BUILD_FOLDER, { recursive: true });
  const script = `process.stdout.write(${JSON.stringify(logged)});\nprocess.exitCode = 1;\n`;
  writeFileSync(join(BUILD_FOLDER, SCRIPT), script);
}

// Fission's builder outlives a build, so nothing is left in its home or its caches.
const scratch = mkdtempSync(join(tmpdir(), "sless-build-"));
const build = new Build(process.cwd(), scratch, readVariables());
main(build)
  .catch((error: unknown) => {
    build.log(error instanceof BuildFailure ? error.message : String(Object(error).stack ?? error));
    process.exitCode = 1;
    leaveFailure(build);
    build.cache?.discardSaved();
  })
  .finally(() => rmSync(scratch, { recursive: true, force: true }));
