import { timeoutMs } from "#providers/common/timeouts.ts";
import { type ApiObject, formatKey, type Kind, type Metadata, type ObjectKey } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { waitUntil } from "#support/async.ts";
import { isProblem, Problem } from "#support/problem.ts";
import type * as tf from "#terraform-plugin/index.ts";
import { type Backend, backendOf, type Client, type Context } from "./backend.ts";
import {
  type Identity,
  identityAttributes,
  identityState,
  importIdentity,
  keyOf,
  planIdentity,
  refuseIfIgnored,
  relabel,
  trackedLabels,
  warnIfIgnored,
} from "./identity.ts";

export type WithIdentity<S extends tf.Schema> = S & typeof identityAttributes;
export type Values<S extends tf.Schema> = tf.State<S> & Identity;

export interface Writing<S extends tf.Schema, T> {
  key: ObjectKey;
  /** Missing when creating. Whatever other writers put in it is to be kept. */
  current?: T;
  prior?: Values<S>;
  backend: Backend;
}

/** How one kind of object maps to attributes. The life cycle around that is the same for all. */
export interface ObjectMapping<S extends tf.Schema, T extends ApiObject> {
  kind: Kind<T>;
  description: string;
  schema: S;
  /** Set with every write. */
  annotations?: Record<string, string>;
  validate?(config: tf.Planned<S>, report: tf.Report): void;
  plan?(
    request: tf.PlanRequest<WithIdentity<S>>,
    context: Context,
  ): tf.Awaitable<Partial<tf.Planned<S>> | undefined>;
  toObject(values: Values<S>, writing: Writing<S, T>): tf.Awaitable<Omit<T, "metadata">>;
  /** `state` is missing for a data source. */
  fromObject(
    object: T,
    reading: { backend: Backend; state?: Values<S>; privateState: tf.PrivateState },
  ): tf.Awaitable<Partial<tf.State<S>>>;
  /** Whether this object is run by an installation that leaves others of its kind idle. */
  runsAnyway?(object: T, backend: Backend): boolean;
  /** Wraps the write, for a kind that needs a check before it or a wait after it. */
  around?(
    write: () => Promise<T>,
    change: { values: Values<S>; prior?: Values<S> },
    context: Context,
  ): Promise<T>;
}

export function objectResource<S extends tf.Schema, T extends ApiObject>(
  mapping: ObjectMapping<S, T>,
): tf.AnyResource<Client> {
  const { kind, annotations } = mapping;
  const isFissions = kind.apiVersion.startsWith("fission.io/");

  async function stateOf(object: T, state: Values<S>, context: Context): Promise<tf.Values> {
    const reading = { backend: backendOf(context), state, privateState: context.privateState };
    return {
      ...(await mapping.fromObject(object, reading)),
      ...identityState(state, object.metadata),
      labels: trackedLabels(state, object.metadata.labels),
    } as tf.Values;
  }

  async function save(
    planned: Values<S>,
    prior: Values<S> | undefined,
    context: Context,
  ): Promise<tf.Values> {
    const backend = backendOf(context);
    const key = keyOf(backend, planned);
    if (isFissions && !prior) await refuseIfIgnored(backend, key);
    const write = async (): Promise<T> => {
      if (!prior) {
        const body = await mapping.toObject(planned, { key, backend });
        return backend.store.create(kind, {
          ...body,
          metadata: { ...key, labels: planned.labels ?? undefined, annotations },
        } as T);
      }
      return modify(backend.store, kind, key, async (current) => {
        Object.assign(current, await mapping.toObject(planned, { key, current, prior, backend }));
        relabel(current.metadata, prior, planned);
        if (annotations) current.metadata.annotations = { ...current.metadata.annotations, ...annotations };
      });
    };
    const saved = await (mapping.around?.(write, { values: planned, prior }, context) ?? write()).catch(
      suggestImport(key),
    );
    if (backend.idleKinds.includes(kind.kind) && !mapping.runsAnyway?.(saved, backend)) {
      context.warn(
        `This installation does not run a ${kind.kind}${mapping.runsAnyway ? " of this type" : ""}`,
        `${formatKey(key)} is stored, but nothing will act on it.`,
      );
    }
    return stateOf(saved, planned, context);
  }

  // The kit hands each hook values that conform to the schema, which the compiler cannot see through `S`.
  const typed = <V>(values: unknown): V => values as V;
  return {
    description: mapping.description,
    schema: { ...identityAttributes, ...mapping.schema },
    validate: (config, report) => mapping.validate?.(typed(config), report),
    async plan(request, context) {
      if (isFissions) await warnIfIgnored(typed(request.config), typed(request.prior), context);
      return {
        ...planIdentity(typed(request.config), typed(request.prior), context),
        ...(await mapping.plan?.(typed(request), context)),
      };
    },
    create: ({ planned }, context) => save(typed(planned), undefined, context),
    update: ({ planned, prior }, context) => save(typed(planned), typed(prior), context),
    async read(state, context) {
      const { backend } = context.client;
      if (!backend) return {};
      const object = await backend.store.get(kind, keyOf(backend, typed(state)));
      return object && !object.metadata.deletionTimestamp
        ? stateOf(object, typed(state), context)
        : undefined;
    },
    delete: (state, context) => deleteAndWait(kind, typed(state), context),
    import: importIdentity,
  };
}

export function suggestImport(key: ObjectKey): (error: unknown) => never {
  return (error) => {
    if (!isProblem(error, "already_exists") || error.message.includes("import")) throw error;
    throw new Problem(
      "already_exists",
      `${error.message.replace(/\.?$/, ".")} To manage it here, import it as ${formatKey(key)}.`,
    );
  };
}

export async function deleteAndWait(kind: Kind, state: Identity, context: Context): Promise<void> {
  const backend = backendOf(context);
  if (await backend.store.delete(kind, keyOf(backend, state))) await awaitRemoval(kind, state, context);
}

/** Newer Fission holds objects back with finalizers, and a replacement needs the name to be free. */
export async function awaitRemoval(kind: Kind, state: Identity, context: Context): Promise<void> {
  const { store } = backendOf(context);
  const key = keyOf(backendOf(context), state);
  let lingering: Metadata | undefined;
  const isGone = async (): Promise<boolean> => {
    lingering = (await store.get(kind, key))?.metadata;
    return !lingering?.deletionTimestamp;
  };
  if (await waitUntil(isGone, timeoutMs(state, "delete"), context.signal)) return;
  const holders = lingering?.finalizers?.join(", ") ?? "a finalizer";
  throw new Problem("timeout", `${kind.kind} ${formatKey(key)} is still held by ${holders}.`);
}
