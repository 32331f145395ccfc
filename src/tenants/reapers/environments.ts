import { releaseEnvironment } from "#backends/fission/environments.ts";
import { Environments, Functions } from "#backends/fission/objects/kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import { formatKey } from "#store/store.ts";
import { type Reaper, tasksFor } from "./reaper.ts";

/** Environments that the platform made and nothing uses, each of which keeps a pool and a builder running. */
export const environmentReaper: Reaper = {
  name: "environments",
  async findTasks({ store, lock, tenants }) {
    const [environments, functions] = await Promise.all([
      store.list(Environments, { labels: { [labels.madeBy]: PLATFORM } }),
      store.list(Functions),
    ]);
    const inUse = new Set(
      functions.items.map(({ metadata, spec }) =>
        formatKey({ ...metadata, name: spec.environment.name ?? "" }),
      ),
    );
    const unused = environments.items
      .map(({ metadata }) => metadata)
      .filter((key) => tenants.get(key.namespace) && !inUse.has(formatKey(key)));
    return tasksFor(unused, (key) => releaseEnvironment({ store, lock }, key));
  },
};
