import type { Reaper } from "./reaper.ts";

/** The code and secrets that a request to the sless API had stored, or not yet removed, when it was cut off. */
export const changeReaper: Reaper = {
  name: "changes",
  atOnce: 4,
  findTasks: async ({ tenants, resources }) =>
    resources
      ? tenants.list().map(({ namespace }) => ({
          subject: namespace,
          run: () => resources.prunePendingWrites(namespace),
        }))
      : [],
};
