import { dnsLabel, labelKey, labelValue } from "#providers/common/validators.ts";
import { type ApiObject, formatKey, type Kind, type Metadata } from "#store/store.ts";
import { getExisting } from "#store/writes.ts";
import { Problem } from "#support/problem.ts";
import * as tf from "#terraform-plugin/index.ts";
import { type Backend, backendOf, type Client } from "./backend.ts";
import { identityAttributes, keyOf } from "./identity.ts";
import type { ObjectMapping } from "./object-resource.ts";

type Found = Partial<tf.Values> | undefined;

/** What a pair of data sources needs to know of a kind. */
export interface Readable<T extends ApiObject> {
  kind: Kind<T>;
  /** For descriptions; the kind's name unless given. */
  noun?: string;
  schema: tf.Schema;
  /** Answers undefined for an object of the kind that is not one of these. */
  read(object: T, backend: Backend): Found | Promise<Found>;
}

export function readableOf<S extends tf.Schema, T extends ApiObject>(
  mapping: ObjectMapping<S, T>,
): Readable<T> {
  const { kind, schema } = mapping;
  return {
    kind,
    schema,
    read: async (object, backend) =>
      (await mapping.fromObject(object, { backend, privateState: {} })) as Found,
  };
}

const namespace = tf.string(identityAttributes.namespace.description, {
  optional: true,
  computed: true,
  validate: dnsLabel(),
});

function identityOf({ name, namespace, uid, labels = {} }: Metadata): tf.Values {
  return { name, namespace, labels, id: formatKey({ namespace, name }), uid: uid ?? null };
}

/** The data source for one object, under this name, and the one for a list of them, under its plural. */
export function dataSourcesOf<T extends ApiObject>(
  name: string,
  readable: Readable<T>,
): Record<string, tf.AnyDataSource<Client>> {
  const { kind, noun = kind.kind } = readable;
  const { timeouts: _, ...attributes } = { ...identityAttributes, ...readable.schema };
  const item = tf.readOnly({
    ...attributes,
    labels: tf.map("Its labels.", tf.element.string()),
    namespace: tf.string("Its namespace."),
  });
  const itemOf = async (object: T, backend: Backend): Promise<Found> => {
    const found = await readable.read(object, backend);
    return found && { ...identityOf(object.metadata), ...found };
  };

  const one = tf.defineDataSource({
    description: `One ${noun}, by name.`,
    schema: { ...item, name: tf.string("Its name.", { required: true, validate: dnsLabel() }), namespace },
    async read(config, context: tf.Context<Client>) {
      const backend = backendOf(context);
      const key = keyOf(backend, config);
      const found = await itemOf(await getExisting(backend.store, kind, key), backend);
      if (!found) throw new Problem("not_found", `${formatKey(key)} is not a ${noun}.`);
      return found;
    },
  });

  const many = tf.defineDataSource({
    description: `Every ${noun} in a namespace, in order of name.`,
    schema: {
      namespace,
      labels: tf.map(
        "If it is set, only objects that have all of these labels are listed.",
        tf.element.string({ validate: labelValue }),
        { validateKey: labelKey },
      ),
      names: tf.list("Their names.", tf.element.string(), { computed: true }),
      items: tf.list("The objects.", tf.element.object(item), { computed: true }),
    },
    async read(config, context: tf.Context<Client>) {
      const backend = backendOf(context);
      const { namespace } = keyOf(backend, { name: "", namespace: config.namespace });
      const objects = (await backend.store.list(kind, { namespace, labels: { ...config.labels } })).items;
      const found = await Promise.all(objects.map((object) => itemOf(object, backend)));
      const items = found.filter((item) => item !== undefined);
      return { namespace, items: items as tf.Values[], names: items.map(({ name }) => String(name)) };
    },
  });
  return { [name]: one, [`${name.replace(/y$/, "ie")}s`]: many };
}
