import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { DataDirectory } from "#app/data-directory.ts";
import { isServedBeyondLoopback, networkPolicyOf } from "#app/function-network.ts";
import type { Settings } from "#app/settings.ts";
import { openSandbox } from "#backends/local/sandbox/bubblewrap.ts";
import { type Protections, protectionsOf } from "#backends/local/sandbox/protections.ts";
import { TenantSandbox } from "#backends/local/sandbox/tenant-sandbox.ts";
import { silentLog } from "#support/log.ts";
import type { Checks, Verdict } from "./check.ts";

const CHECKS: Record<string, keyof Protections> = {
  sandbox: "sandbox",
  prlimit: "memory",
  network: "network",
  "server-ports": "ports",
  "cpu-shares": "cpu",
  "build-disk": "disk",
};

const STATUSES = { on: "ok", off: "warning", blocked: "failure" } as const;

/** What `sless up` would have, if it were started as this command was. */
export function protectionChecks(settings: Settings): Checks<DataDirectory> {
  let trial: Promise<Protections> | undefined;
  const check =
    (name: keyof Protections) =>
    async (directory: DataDirectory): Promise<Verdict> => {
      trial ??= tryProtections(settings, directory);
      const { state, message, remedy } = (await trial)[name];
      return { status: STATUSES[state], message, remedy };
    };
  return Object.fromEntries(Object.entries(CHECKS).map(([title, name]) => [title, check(name)]));
}

async function tryProtections(settings: Settings, directory: DataDirectory): Promise<Protections> {
  const byDefault = directory.defaultNetwork(isServedBeyondLoopback("localhost", settings));
  const policy = networkPolicyOf(settings, byDefault, []);
  await using scratch = await mkdtempDisposable(join(tmpdir(), "sless-doctor-"));
  const life = new AbortController();
  const context = { log: silentLog, signal: life.signal, runDirectory: scratch.path };
  const sandbox = await TenantSandbox.open(await openSandbox([]), policy, context);
  try {
    return await protectionsOf(sandbox, settings.SLESS_BUILD_DISK_MB);
  } finally {
    life.abort();
    await sandbox.cpu.close();
  }
}
