import { pathOf } from "#web/api/queries.ts";
import { type Filters, hrefOf } from "#web/shell/router.ts";

export function historyHref(name: string, filters: Filters = {}): string {
  return hrefOf(pathOf(name, "/history"), filters);
}

export function logsHref(name: string, filters: Filters = {}): string {
  return hrefOf(pathOf(name, "/logs"), filters);
}
