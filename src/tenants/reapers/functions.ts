import { packageNameOf } from "#backends/fission/function-object.ts";
import { type FissionFunction, Functions, type Package, Packages } from "#backends/fission/objects/kinds.ts";
import { annotations, expiryOf, isPlatformMade, labels, PLATFORM } from "#store/labels.ts";
import { type ApiObject, formatKey, type ObjectKey } from "#store/store.ts";
import type { Reaper } from "./reaper.ts";

/** Expired functions, deploys that lost their process, and Packages that no function needs. */
export const functionReaper: Reaper = {
  name: "functions",
  async findTasks({ store, deployer, tenants }) {
    const [functions, packages] = await Promise.all([
      store.list(Functions),
      store.list(Packages, { labels: { [labels.madeBy]: PLATFORM } }),
    ]);
    const byKey = new Map(functions.items.map((fn) => [formatKey(fn.metadata), fn]));
    const suspects = [
      ...functions.items.filter((fn) => isPlatformMade(fn) && expiryOf(fn) <= Date.now()),
      ...packages.items.filter((pkg) => !isSettled(pkg, byKey.get(formatKey(ownerOf(pkg))))),
    ];
    // The provider marks what it makes with a kubeconfig in the same way, in namespaces that are not ours.
    const owners = suspects.map(ownerOf).filter(({ namespace, name }) => name && tenants.get(namespace));
    return [...new Map(owners.map((key) => [formatKey(key), key]))].map(([subject, key]) => ({
      subject,
      run: () => deployer.tryRecover(key),
    }));
  },
};

function ownerOf({ metadata }: ApiObject): ObjectKey {
  return { namespace: metadata.namespace, name: metadata.labels?.[labels.function] ?? "" };
}

/** Recovery takes a Lease, so the versions that are plainly in use are passed over. */
function isSettled({ metadata }: Package, owner: FissionFunction | undefined): boolean {
  if (!owner || metadata.labels?.[labels.deploying]) return false;
  return [packageNameOf(owner), owner.metadata.annotations?.[annotations.previous]].includes(metadata.name);
}
