import { dataKey } from "#providers/common/validators.ts";
import type { ObjectMapping } from "#providers/fission/object-resource.ts";
import { type ConfigMap, ConfigMaps } from "#store/core-kinds.ts";
import * as tf from "#terraform-plugin/index.ts";

const schema = {
  data: tf.map("File names and their contents.", tf.element.string(), {
    required: true,
    validateKey: dataKey,
  }),
};

export const configMap: ObjectMapping<typeof schema, ConfigMap> = {
  kind: ConfigMaps,
  description:
    "A set of files. A function mounts them by naming this ConfigMap in `configmaps`, and restarts when they change.",
  schema,
  toObject: ({ data }) => ({ data }),
  fromObject: ({ data = {} }) => ({ data }),
};
