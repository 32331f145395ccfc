// Each tenant's images are encrypted with a key that only its own namespace holds. The login that pulls them is shared.

import { randomBytes } from "node:crypto";
import { type Secret, Secrets } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { ObjectStore } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import { sha256Hex } from "#support/sha256.ts";

export const IMAGE_KEY_SECRET = "sless-platform-image-key";

export interface ImageKey {
  value: string;
  /** Tells one key from another, and gives nothing of it away. */
  id: string;
}

export async function findImageKey(store: ObjectStore, namespace: string): Promise<ImageKey | undefined> {
  const secret = await store.get(Secrets, { namespace, name: IMAGE_KEY_SECRET });
  return secret && keyIn(secret);
}

/** A tenant that has lost its key gets another, and its images are then built again. A restore may overwrite it. */
export async function imageKeyOf(store: ObjectStore, namespace: string): Promise<ImageKey> {
  const metadata = { namespace, name: IMAGE_KEY_SECRET, labels: { [labels.madeBy]: PLATFORM } };
  return keyIn(
    await ensure(store, Secrets, { metadata, data: { key: btoa(randomBytes(32).toString("hex")) } }),
  );
}

function keyIn({ data }: Secret): ImageKey {
  const value = atob(data?.key ?? "");
  return { value, id: sha256Hex(`id of ${value}`).slice(0, 16) };
}
