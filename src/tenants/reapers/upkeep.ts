import type { Reaper } from "./reaper.ts";

/** Provisions tenants again, since one whose functions are only ever called never makes a request itself. */
export const upkeep: Reaper = {
  name: "upkeep",
  // Those that Fission has forgotten then share a restart.
  atOnce: 50,
  async findTasks({ tenants }) {
    const due = await tenants.dueForRepair();
    return due.map((namespace) => ({ subject: namespace, run: () => tenants.repair(namespace) }));
  },
};
