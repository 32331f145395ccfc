// Builds the code in the working directory as its order says. It runs in Fission's stock builder, in the
// local engine and in the base image of the pods driver.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BUILD_FOLDER, BUILD_REPORT, type BuildReport } from "#languages/adapter.ts";
import { type NodeOrder, ORDER_FILE, SEALED_FILE } from "#languages/build-order.ts";
import { Build, BuildFailure } from "./build.ts";
import { compile } from "./compile.ts";
import { remove, withFilesRestored } from "./files.ts";
import { install, LOCK_FILES, removeRecords } from "./install.ts";
import { replaceLinks } from "./links.ts";
import { fetchManager, type Manager } from "./managers.ts";
import { trimNext } from "./next.ts";
import { passedLimit } from "./size.ts";
import { readVariables, warnOfLeaks } from "./variables.ts";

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

  const startedAt = Date.now();
  const { compiled, installedAt } = await withFilesRestored([ADAPTER, ...LOCK_FILES], () => {
    // The project's own compiler or linter would take it for one of the project's files.
    remove(ADAPTER);
    return follow(build, order);
  });
  warnOfLeaks(build, { startedAt, installedAt });
  replaceLinks(build, compiled ?? {});
  const report: BuildReport = { ...planned, format: 1, warnings: build.warnings, compiled };
  writeFileSync(REPORT, JSON.stringify(report));
  if (process.env.DEPLOY_PKG) renameSync(build.root, process.env.DEPLOY_PKG);
}

async function follow(
  build: Build,
  order: NodeOrder,
): Promise<Pick<BuildReport, "compiled"> & { installedAt: number }> {
  const needsManager = order.installs || order.command || order.scriptFolder;
  const wanted = needsManager ? await fetchManager(build, order.manager) : undefined;
  const manager = wanted && order.installs ? await install(build, wanted) : wanted;
  const installedAt = Date.now();

  if (order.command) await build.must(["sh", "-c", order.command], { subject: "build_command" });
  if (manager && order.scriptFolder) {
    const advice = 'To serve the code as it is, set build_command to "".';
    await build.must([manager.program, "run", order.scriptName ?? "build"], {
      cwd: order.scriptFolder,
      advice,
    });
  }
  const compiled = order.compiles ? await compile(build, order.compiles) : undefined;
  if (manager && order.installs) await shrink(build, manager, order);
  return { compiled, installedAt };
}

/** Dev dependencies stay if they fit, since code may require one as it runs. */
async function shrink(build: Build, manager: Manager, order: NodeOrder): Promise<void> {
  const { limits, scriptFolder = "." } = order;
  remove(".yarn/cache");
  await trimNext(build, scriptFolder);
  const passed = passedLimit(build.root, limits);
  if (passed) {
    await build.must([manager.program, ...manager.prune]);
    // Pruning may install again what was missing.
    await trimNext(build, scriptFolder);
    build.warn(
      `Dev dependencies were removed after the build, since with them the code passes the limit of ${passed}.`,
    );
  }
  removeRecords();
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
  })
  .finally(() => rmSync(scratch, { recursive: true, force: true }));
