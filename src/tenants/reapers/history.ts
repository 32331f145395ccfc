import type { Reaper } from "./reaper.ts";

/** Invocations and logs that are past their age or their tenant's size cap. */
export const historyReaper: Reaper = {
  name: "history",
  findChores: async ({ history }) => [{ subject: "all tenants", run: () => history.prune() }],
};
