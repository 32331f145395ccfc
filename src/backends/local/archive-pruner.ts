import type { Package } from "#backends/fission/objects/kinds.ts";
import type { Informer } from "#store/informer.ts";
import { pause } from "#support/async.ts";
import type { ArchiveFolder } from "./archive-folder.ts";
import type { EngineContext } from "./context.ts";

/** Removes an archive once no Package refers to it. An upload that was never used gets a grace period. */
export async function pruneArchives(
  { store, limits, log, signal }: EngineContext,
  archives: ArchiveFolder,
  packages: Informer<Package>,
): Promise<void> {
  const warn = (err: unknown): void => log.warn({ err }, "Could not prune archives");
  const prune = (namespace: string, released: string[] = []): Promise<void> =>
    archives.prune(
      namespace,
      (url, ageMs) =>
        (released.includes(url) || ageMs > limits.uploadGraceMs) &&
        !signal.aborted &&
        !packages.inNamespace(namespace).some((owner) => urlsOf(owner).includes(url)),
    );

  packages.subscribe(({ namespace }, { before, after }) => {
    const released = urlsOf(before).filter((url) => !urlsOf(after).includes(url));
    // A power cut could otherwise bring back a Package whose archive is gone.
    if (released.length > 0)
      Promise.resolve(store.flush?.())
        .then(() => prune(namespace, released))
        .catch(warn);
  });
  while (!signal.aborted) {
    try {
      for (const namespace of await archives.namespaces()) await prune(namespace);
    } catch (error) {
      warn(error);
    }
    await pause(limits.uploadGraceMs / 2, signal).catch(() => {});
  }
}

function urlsOf(owner: Package | undefined): string[] {
  return [owner?.spec.source?.url, owner?.spec.deployment?.url].flatMap((url) => url || []);
}
