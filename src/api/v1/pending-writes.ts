import { randomBytes } from "node:crypto";
import type { Bundle } from "#bundle/index.ts";
import { type OwnerRef, uploadKeyOf } from "#controller/code-and-secret-store.ts";
import type { ResourceSpec } from "#controller/objects.ts";
import { Secrets } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";

const NOTE_LABEL = "sless.io/changing";
const NOTE_ANNOTATION = "sless.io/change";

/** A change of an object's belongings that has begun. One that outlives its request was cut off. */
export interface PendingWrite {
  key: ObjectKey;
  owner: OwnerRef;
  /** The old upload and the new, of which the object will name one at most. */
  uploads: string[];
}

/** Notes are empty Secrets, since tenants cannot see those of the platform. */
export class PendingWrites {
  constructor(private readonly store: ObjectStore) {}

  async add(
    owner: OwnerRef,
    before: ResourceSpec | undefined,
    code: Bundle | undefined,
  ): Promise<PendingWrite> {
    const uploads = [before?.archive?.key, code && uploadKeyOf(owner, code.hash)].filter(
      (it) => it !== undefined,
    );
    const key = {
      namespace: owner.namespace,
      name: `sless-platform-change-${randomBytes(8).toString("hex")}`,
    };
    const text = JSON.stringify({ format: 1, plural: owner.plural, name: owner.name, uploads });
    await this.store.create(Secrets, {
      metadata: {
        ...key,
        labels: { [labels.madeBy]: PLATFORM, [NOTE_LABEL]: "true" },
        annotations: { [NOTE_ANNOTATION]: text },
      },
    });
    return { key, owner, uploads };
  }

  async inNamespace(namespace: string): Promise<PendingWrite[]> {
    const { items } = await this.store.list(Secrets, { namespace, labels: { [NOTE_LABEL]: "true" } });
    return items.flatMap(({ metadata }) => {
      const { format, plural, name, uploads } = JSON.parse(metadata.annotations?.[NOTE_ANNOTATION] ?? "{}");
      return format === 1 ? [{ key: metadata, owner: { namespace, plural, name }, uploads }] : [];
    });
  }

  async remove({ key }: PendingWrite): Promise<void> {
    await this.store.delete(Secrets, key);
  }
}
