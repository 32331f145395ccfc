// The key of a build's image and its variables are in a Secret with its Job's name, for as long as the build runs.
import { Secrets } from "#store/core-kinds.ts";
import { type Metadata, type ObjectStore, referenceTo } from "#store/store.ts";
import { ignoring } from "#support/problem.ts";
import { mapRecord } from "#support/records.ts";
import { Jobs } from "./kinds.ts";

export const VARIABLES_KEY = "variables.json";
export const IMAGE_KEY = "image-key";

/**
 * The Job owns the Secret, so Kubernetes removes it even if the operator is gone by then. The Job therefore
 * comes first, and is suspended until the Secret is there.
 */
export async function provideBuildSecret(
  store: ObjectStore,
  job: Metadata,
  { imageKey, variables }: { imageKey: string; variables: Record<string, string> },
): Promise<void> {
  const { namespace, name, labels } = job;
  const found = (await store.get(Secrets, job))?.metadata;
  if (found?.ownerReferences?.[0]?.uid === job.uid) return;
  // One that an earlier Job of this name owns is about to be collected.
  if (found) await store.delete(Secrets, found, { uid: found.uid }).catch(ignoring("conflict"));
  const texts = { [IMAGE_KEY]: imageKey, [VARIABLES_KEY]: JSON.stringify(variables) };
  await store
    .create(Secrets, {
      metadata: { namespace, name, labels, ownerReferences: [referenceTo(Jobs, job)] },
      immutable: true,
      data: mapRecord(texts, (text) => Buffer.from(text).toString("base64")),
    })
    .catch(ignoring("already_exists"));
}
