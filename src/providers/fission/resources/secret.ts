import { isDeepStrictEqual } from "node:util";
import { UNREAD } from "#functions/settings.ts";
import { dataKey } from "#providers/common/validators.ts";
import { unreadNames } from "#providers/common/variables.ts";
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
    "A set of secret files. A function mounts them by naming this Secret in `secrets`, and restarts when they change. Values are never read back, so the first plan after an import shows an update.",
  schema,

  toObject({ data }, { current, prior }) {
    const unread = unreadNames(data);
    // A platform shows no values, but keeps them all if it is sent none.
    if (unread.length > 0 && !current?.data) {
      if (isDeepStrictEqual(data, prior?.data)) return {};
      throw new tf.DiagnosticError(
        "A value would be lost",
        `${unread.join(", ")} cannot be read back from a platform, and so not written again. Give the value, or have ignore_changes name all of data.`,
        "data",
      );
    }
    return {
      data: mapRecord(data, (value, key) =>
        value === UNREAD ? (current?.data?.[key] ?? "") : encoded(value),
      ),
    };
  },

  async around(write, _, { privateState }) {
    const saved = await write();
    privateState.revision = revisionOf(saved);
    return saved;
  },

  /** A value that Terraform did not put there becomes a placeholder, which shows as drift and gives nothing away. */
  fromObject(secret, { state, privateState }) {
    const ours = new Map(Object.entries(state?.data ?? {}));
    const isOurs = (key: string): boolean =>
      secret.data
        ? secret.data[key] === encoded(ours.get(key) ?? "")
        : revisionOf(secret) === privateState.revision;
    return {
      data: Object.fromEntries(
        keysOf(secret).map((key) => [key, (isOurs(key) ? ours.get(key) : undefined) ?? UNREAD]),
      ),
    };
  },
};
