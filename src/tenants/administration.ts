import type { TenantNames } from "#auth/tenant.ts";
import type { History } from "#history/history.ts";
import { ignoring, Problem } from "#support/problem.ts";
import type { FunctionNames } from "./count-limits.ts";
import type { Quota, TenantRecord, Tenants } from "./tenants.ts";

export interface TenantReport extends Omit<TenantRecord, "quota"> {
  functions: string[];
  /** In force: its own figures, and the defaults for the rest. */
  quota: Quota;
}

export interface UsageReport {
  namespace: string;
  sub?: string;
  calls: number;
  errors: number;
  gbSeconds: number;
}

/** The administrator's daily work. A tenant is named by its subject, id or namespace. All of it travels as JSON. */
export interface Administration {
  list(): Promise<TenantReport[]>;
  /** By any part of a subject, id or namespace, by a function's name, or by one of its URLs. */
  find(text: string): Promise<TenantReport[]>;
  setQuota(tenant: string, changes: Partial<Quota> | "reset"): Promise<TenantReport>;
  suspend(tenant: string): Promise<TenantReport>;
  resume(tenant: string): Promise<TenantReport>;
  show(tenant: string): Promise<TenantReport>;
  remove(tenant: string): Promise<TenantReport>;
  usage(month: string): Promise<UsageReport[]>;
}

export interface AdministrationParts {
  names: TenantNames;
  tenants: Tenants;
  functionNames: FunctionNames;
  /** Opened only when it is needed, and missing where this process cannot reach it. */
  history(): Promise<History | undefined>;
}

export function administrationOf(parts: AdministrationParts): Administration {
  const { names, tenants, functionNames, history } = parts;
  const functionsIn = async (namespace: string): Promise<string[]> =>
    [...new Set(Object.values(await functionNames({ namespace })).flat())].sort();
  const reportOf = async (record: TenantRecord): Promise<TenantReport> => ({
    ...record,
    quota: tenants.quotaOf(record.namespace),
    functions: await functionsIn(record.namespace),
  });
  const list = (): Promise<TenantReport[]> => Array.fromAsync(tenants.list(), reportOf);
  const show = async (tenant: string): Promise<TenantReport> => {
    const record = tenants.get(names.namespaceNamedBy(tenant));
    if (!record)
      throw new Problem(
        "not_found",
        `There is no tenant ${tenant}. A tenant is created when it first signs in. See \`sless tenants list\`.`,
      );
    return reportOf(record);
  };
  const changing = async (
    tenant: string,
    action: string,
    change: (namespace: string) => Promise<void>,
  ): Promise<TenantReport> => {
    const { namespace } = await show(tenant);
    await change(namespace);
    // A tenant must be stoppable while the database is away.
    const records = await history().catch(ignoring("unavailable"));
    await records?.audit({
      namespace,
      actor: "administrator",
      door: "platform",
      action,
      target: namespace,
      changes: [],
    });
    return show(tenant);
  };

  return {
    list,
    show,
    async find(text) {
      const wanted = text.toLowerCase();
      const matches = ({ sub = "", namespace, id, functions }: TenantReport): boolean =>
        sub.toLowerCase().includes(wanted) ||
        namespace.includes(wanted) ||
        wanted.includes(id) ||
        functions.includes(wanted);
      return (await list()).filter(matches);
    },
    setQuota: (tenant, changes) =>
      changing(tenant, "tenant.quota", (namespace) => tenants.setQuota(namespace, changes)),
    suspend: (tenant) => changing(tenant, "tenant.suspend", (namespace) => tenants.suspend(namespace)),
    resume: (tenant) => changing(tenant, "tenant.resume", (namespace) => tenants.resume(namespace)),
    async remove(tenant) {
      const report = await show(tenant);
      const records = await history();
      await tenants.remove(report.namespace);
      await records?.forget(report.namespace);
      return report;
    },
    async usage(month) {
      const records = await history();
      if (!records)
        throw new Problem("unavailable", "Usage is in the server's database. Set SLESS_DATABASE_URL.");
      const byTenant = Map.groupBy(await records.usage({ month }), ({ namespace }) => namespace);
      return [...byTenant].map(([namespace, rows]) => ({
        namespace,
        sub: tenants.get(namespace)?.sub,
        ...totalOf(rows),
      }));
    },
  };
}

type Totals = Pick<UsageReport, "calls" | "errors" | "gbSeconds">;

export function totalOf(rows: readonly Totals[]): Totals {
  const sum = (field: keyof Totals): number => rows.reduce((total, row) => total + row[field], 0);
  return { calls: sum("calls"), errors: sum("errors"), gbSeconds: sum("gbSeconds") };
}
