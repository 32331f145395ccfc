import { formatKey } from "#store/store.ts";
import type { Reaper } from "./reaper.ts";

/** Expired functions, deploys that lost their process, and versions that no function needs. */
export const functionReaper: Reaper = {
  name: "functions",
  async findTasks({ functions, tenants }) {
    // The provider makes the same objects with a kubeconfig, in namespaces that are not the tenants'.
    const keys = await functions.findUnsettled(tenants.list().map(({ namespace }) => namespace));
    return keys.map((key) => ({ subject: formatKey(key), run: () => functions.tryRecover(key) }));
  },
};
