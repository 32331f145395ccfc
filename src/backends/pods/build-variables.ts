// A build's variables are in a Secret with its Job's name, for as long as the build runs.
import { Secrets } from "#store/core-kinds.ts";
import type { Metadata, ObjectStore } from "#store/store.ts";
import { Jobs } from "./kinds.ts";

export const VARIABLES_KEY = "variables.json";

/**
 * The Job owns the Secret, so Kubernetes removes it even if the operator is gone by then. The Job therefore
 * comes first, and its pod waits for the Secret.
 */
export async function provideVariables(
  store: ObjectStore,
  { namespace, name, uid, labels }: Metadata,
  variables: Record<string, string>,
): Promise<void> {
  const ownerReferences = [{ apiVersion: Jobs.apiVersion, kind: Jobs.kind, name, uid }];
  const metadata = { namespace, name, labels, ownerReferences };
  // One that an earlier Job of this name owns is about to be collected.
  await store.delete(Secrets, { namespace, name });
  await store.create(Secrets, {
    metadata,
    immutable: true,
    data: { [VARIABLES_KEY]: Buffer.from(JSON.stringify(variables)).toString("base64") },
  });
}
