// The administrator's commands: `sless tenants …` and `sless usage`.

import { remoteAdministration } from "#app/administration-link.ts";
import { DataDirectory } from "#app/data-directory.ts";
import { createLog } from "#app/logging.ts";
import { readSettings } from "#app/settings.ts";
import { openCluster, openHistory, openMachine, type Process } from "#app/stores.ts";
import { isProblem, Problem } from "#support/problem.ts";
import { type Administration, administrationOf, type TenantReport } from "#tenants/administration.ts";
import type { Quota } from "#tenants/tenants.ts";
import { say, sayJson } from "./output.ts";
import { csv, table } from "./table.ts";

export interface AdminOptions {
  dataDir?: string;
  kubeconfig?: string;
  json?: boolean;
}

/** Whether a command is for a cluster, rather than for this machine's installation. */
export function meansCluster({ dataDir, kubeconfig }: AdminOptions): boolean {
  const { env } = process;
  if (dataDir && kubeconfig) throw new Problem("invalid", "Give either --data-dir or --kubeconfig.");
  if (dataDir) return false;
  return Boolean(kubeconfig || (!env.SLESS_DATA_DIR && env.KUBECONFIG) || env.KUBERNETES_SERVICE_HOST);
}

/** A command logs only warnings, and ends with its process. */
export function commandProcess(): Process {
  return {
    settings: readSettings(process.env),
    log: createLog("warn"),
    signal: new AbortController().signal,
  };
}

async function connect({ dataDir, kubeconfig }: AdminOptions): Promise<Administration> {
  const self = commandProcess();
  const database = self.settings.SLESS_DATABASE_URL;
  if (meansCluster({ dataDir, kubeconfig })) {
    return administrationOf({
      ...(await openCluster(self, kubeconfig)),
      history: async () => (database ? openHistory(database, self) : undefined),
    });
  }

  const directory = new DataDirectory(dataDir);
  const signingKey = directory.signingKey();
  try {
    directory.claim();
  } catch (error) {
    const url = directory.announcedUrl();
    if (isProblem(error, "conflict") && url) return remoteAdministration(url, signingKey);
    throw error;
  }
  return administrationOf({
    ...(await openMachine(directory, self)),
    history: () => openHistory(database ?? directory.file("history.db"), self),
  });
}

export function print({ json }: AdminOptions, data: unknown, text: string): void {
  if (json) sayJson(data, 2);
  else say(text);
}

function printTenants(reports: TenantReport[], options: AdminOptions): void {
  const rows = reports.map(({ namespace, sub, functions, quota, lastActiveAt, suspended }) => [
    namespace,
    sub ?? "",
    `${functions.length}/${quota.functions}`,
    lastActiveAt.slice(0, 10),
    suspended ? "suspended" : "active",
  ]);
  print(options, reports, table(["NAMESPACE", "SUBJECT", "FUNCTIONS", "LAST SEEN", "STATE"], rows));
}

export async function list(options: AdminOptions): Promise<void> {
  printTenants(await (await connect(options)).list(), options);
}

export async function find(text: string, options: AdminOptions): Promise<void> {
  const found = await (await connect(options)).find(text);
  if (found.length === 0) throw new Problem("not_found", `No tenant matches ${text}.`);
  printTenants(found, options);
}

export async function suspend(tenant: string, options: AdminOptions): Promise<void> {
  printTenants([await (await connect(options)).suspend(tenant)], options);
}

export async function resume(tenant: string, options: AdminOptions): Promise<void> {
  printTenants([await (await connect(options)).resume(tenant)], options);
}

export async function quota(
  tenant: string,
  options: AdminOptions & Partial<Quota> & { reset?: boolean },
): Promise<void> {
  const { dataDir, kubeconfig, json, reset, ...changes } = options;
  const isChange = Object.keys(changes).length > 0;
  if (reset && isChange) throw new Problem("invalid", "Give either --reset or new figures.");
  const administration = await connect(options);
  const report = await (reset || isChange
    ? administration.setQuota(tenant, reset ? "reset" : changes)
    : administration.show(tenant));
  const rows = Object.entries(report.quota).map(([name, figure]) => [
    name.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`),
    figure,
  ]);
  print(options, report.quota, table(["QUOTA", report.namespace], rows));
}

export async function remove(tenant: string, options: AdminOptions & { yes?: boolean }): Promise<void> {
  const administration = await connect(options);
  const { namespace, functions } = await administration.show(tenant);
  const loss = `${namespace} and its ${functions.length} function${functions.length === 1 ? "" : "s"}`;
  if (!options.yes && !(process.stdin.isTTY && confirm(`Delete ${loss} for good?`))) {
    throw new Problem("invalid", `This would delete ${loss} for good. Add --yes to do it.`);
  }
  print(options, await administration.remove(namespace), `Deleted ${loss}.`);
}

export async function usage(options: AdminOptions & { month?: string | true; csv?: boolean }): Promise<void> {
  const month = typeof options.month === "string" ? options.month : new Date().toISOString().slice(0, 7);
  if (!/^\d{4}-(0[1-9]|1[0-2])$/.test(month))
    throw new Problem("invalid", `--month: "${month}" is not a month, such as 2025-01.`);
  const reports = await (await connect(options)).usage(month);
  const header = ["month", "namespace", "subject", "calls", "errors", "gb_seconds"];
  const rows = reports.map(({ namespace, sub = "", calls, errors, gbSeconds }) => [
    month,
    namespace,
    sub,
    calls,
    errors,
    Number(gbSeconds.toFixed(6)),
  ]);
  const titles = header.map((name) => name.toUpperCase());
  print(options, reports, options.csv ? csv(header, rows) : table(titles, rows));
}
