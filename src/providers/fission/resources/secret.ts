import { dataKey } from "#providers/common/validators.ts";
import type { ObjectMapping } from "#providers/fission/object-resource.ts";
import { type Secret, Secrets } from "#store/core-kinds.ts";
import { annotations } from "#store/labels.ts";
import { mapRecord } from "#support/records.ts";
import * as tf from "#terraform-plugin/index.ts";

const schema = {
  data: tf.map("File names and their contents.", tf.element.string(), {
    required: true,
    sensitive: true,
    validateKey: dataKey,
  }),
};

const encoded = (value: string): string => Buffer.from(value).toString("base64");
const revisionOf = (secret: Secret): string | undefined =>
  secret.metadata.annotations?.[annotations.dataRevision];

/** A platform answers with no data, but says which keys there are. */
export function keysOf({ data, metadata }: Secret): string[] {
  return data
    ? Object.keys(data).sort()
    : (metadata.annotations?.[annotations.dataKeys]?.split(",").filter(Boolean) ?? []);
}

export const secret: ObjectMapping<typeof schema, Secret> = {
  kind: Secrets,
  description:
    "Secret files that functions mount by naming it in `secrets`. A change restarts those functions. Values are never read back, so an import is followed by an update.",
  schema,

  toObject: ({ data }) => ({ data: mapRecord(data, encoded) }),

  async around(write, _, { privateState }) {
    const saved = await write();
    privateState.revision = revisionOf(saved);
    return saved;
  },

  /** A value that Terraform did not put there becomes a blank, which shows as drift and gives nothing away. */
  fromObject(secret, { state, privateState }) {
    const ours = new Map(Object.entries(state?.data ?? {}));
    const isOurs = (key: string): boolean =>
      secret.data
        ? secret.data[key] === encoded(ours.get(key) ?? "")
        : revisionOf(secret) === privateState.revision;
    return {
      data: Object.fromEntries(keysOf(secret).map((key) => [key, isOurs(key) ? (ours.get(key) ?? "") : ""])),
    };
  },
};
