import type { Reaper } from "./reaper.ts";

/** Invocations and logs that are past their age or their tenant's size cap. */
export const historyReaper: Reaper = {
  name: "history",
  findTasks: async ({ history }) => [{ subject: "all tenants", run: () => history.prune() }],
};
