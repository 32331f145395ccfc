import { randomBytes } from "node:crypto";
import type { Bundle } from "#bundle/index.ts";
import { type Holder, uploadKeyOf } from "#controller/code-and-secret-store.ts";
import type { Program } from "#controller/objects.ts";
import { Secrets } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";

const NOTE_LABEL = "sless.io/changing";
const NOTE_ANNOTATION = "sless.io/change";

/** A change of an object's belongings that has begun. One that outlives its request was cut off. */
export interface Note {
  key: ObjectKey;
  holder: Holder;
  /** The old upload and the new, of which the object will name one at most. */
  uploads: string[];
}

/** Notes are empty Secrets, since tenants cannot see those of the platform. */
export class Notes {
  constructor(private readonly store: ObjectStore) {}

  async add(holder: Holder, before: Program | undefined, code: Bundle | undefined): Promise<Note> {
    const uploads = [before?.archive?.key, code && uploadKeyOf(holder, code)].filter(
      (it) => it !== undefined,
    );
    const key = {
      namespace: holder.namespace,
      name: `sless-platform-change-${randomBytes(8).toString("hex")}`,
    };
    const text = JSON.stringify({ format: 1, plural: holder.plural, name: holder.name, uploads });
    await this.store.create(Secrets, {
      metadata: {
        ...key,
        labels: { [labels.madeBy]: PLATFORM, [NOTE_LABEL]: "true" },
        annotations: { [NOTE_ANNOTATION]: text },
      },
    });
    return { key, holder, uploads };
  }

  async inNamespace(namespace: string): Promise<Note[]> {
    const { items } = await this.store.list(Secrets, { namespace, labels: { [NOTE_LABEL]: "true" } });
    return items.flatMap(({ metadata }) => {
      const { format, plural, name, uploads } = JSON.parse(metadata.annotations?.[NOTE_ANNOTATION] ?? "{}");
      return format === 1 ? [{ key: metadata, holder: { namespace, plural, name }, uploads }] : [];
    });
  }

  async remove({ key }: Note): Promise<void> {
    await this.store.delete(Secrets, key);
  }
}
