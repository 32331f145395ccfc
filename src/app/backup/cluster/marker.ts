// A restore leaves a Lease until it is complete. The operator would run a job again that has no status yet, and the
// reapers would remove versions whose function is still to come.

import { Leases } from "#store/core-kinds.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { Problem } from "#support/problem.ts";

export function markerKey(home: string): ObjectKey {
  return { namespace: home, name: "sless-restore" };
}

/** When the backup was taken whose restore has begun and not ended. */
export async function unfinishedRestore(store: ObjectStore, home: string): Promise<string | undefined> {
  return (await store.get(Leases, markerKey(home)))?.spec.holderIdentity;
}

export async function refuseIfRestoring(store: ObjectStore, home: string): Promise<void> {
  const takenAt = await unfinishedRestore(store, home);
  if (takenAt)
    throw new Problem(
      "conflict",
      `The backup of ${takenAt} is only partly restored. Let \`sless restore\` finish, or run it again.`,
    );
}
