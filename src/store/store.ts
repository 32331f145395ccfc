export interface ObjectKey {
  namespace: string;
  name: string;
}

export type Labels = Record<string, string>;

export interface Metadata extends ObjectKey {
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Labels;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
}

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid?: string;
}

export interface ApiObject {
  apiVersion?: string;
  kind?: string;
  metadata: Metadata;
}

/** Names a kind of object, and carries its type. */
export interface Kind<T extends ApiObject = ApiObject> {
  /** Such as `fission.io/v1`, or `v1` for Kubernetes' own. */
  apiVersion: string;
  kind: string;
  plural: string;
  /** Never set: it only ties the kind to its type. */
  readonly type?: T;
}

export interface Selection {
  /** Every namespace when left out. */
  namespace?: string;
  /** All of these must be present with these values. */
  labels?: Labels;
}

/** What a caller can do without. A store may ignore these hints, so they never decide a result. */
export interface ListOptions extends Selection {
  /** Objects whose JSON lacks this text may be left out. */
  containing?: string;
  /** Objects may come with nothing but their namespace and name. */
  namesOnly?: boolean;
  /** Objects may come with nothing but their metadata. */
  metadataOnly?: boolean;
}

export interface ObjectList<T> {
  items: T[];
  resourceVersion: string;
}

export interface WatchOptions extends Selection {
  /** From a list or an earlier event; only later changes are reported. */
  resourceVersion: string;
  signal: AbortSignal;
}

export interface WatchEvent<T> {
  type: "ADDED" | "MODIFIED" | "DELETED";
  object: T;
}

export type Preconditions = Pick<Metadata, "uid" | "resourceVersion">;

/**
 * Where everything is kept: the Kubernetes API, or SQLite. Failures are `Problem`s with the codes named
 * below. Objects handed out belong to the caller.
 */
export interface ObjectStore {
  get<T extends ApiObject>(kind: Kind<T>, key: ObjectKey): Promise<T | undefined>;

  list<T extends ApiObject>(kind: Kind<T>, options?: ListOptions): Promise<ObjectList<T>>;

  /** Fails with `already_exists`. */
  create<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T>;

  /**
   * Replaces the object that has this resource version; fails with `conflict` or `not_found`. Status is
   * written too, unless the store `separatesStatus`. A write that changes nothing keeps the version.
   */
  update<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T>;

  /** Like `update`, for an object in which only the status was changed. */
  updateStatus<T extends ApiObject>(kind: Kind<T>, object: T): Promise<T>;

  /** Whether `create` and `update` ignore the status of this kind. */
  separatesStatus(kind: Kind): Promise<boolean>;
  /** For a store that shows a change before it is on disk. Resolves once all that it has shown is. */
  flush?(): Promise<void>;

  /**
   * Says whether there was such an object. Fails with `conflict` if it does not meet the preconditions. One
   * that has finalizers only gets a `deletionTimestamp`, and goes with the update that removes the last.
   */
  delete(kind: Kind, key: ObjectKey, preconditions?: Preconditions): Promise<boolean>;

  /** Ends when the signal aborts. Fails with `expired` if the version is too old: list again. */
  watch<T extends ApiObject>(kind: Kind<T>, options: WatchOptions): AsyncIterable<WatchEvent<T>>;
}

export function referenceTo(
  { apiVersion, kind }: Kind,
  { name, uid }: Pick<Metadata, "name" | "uid">,
): OwnerReference {
  return { apiVersion, kind, name, uid };
}

export function formatKey({ namespace, name }: ObjectKey): string {
  return `${namespace}/${name}`;
}

export function isSelected({ namespace, labels }: Metadata, selection: Selection): boolean {
  return (
    (selection.namespace === undefined || selection.namespace === namespace) &&
    hasLabels(labels, selection.labels)
  );
}

export function hasLabels(present: Labels | undefined, wanted: Labels = {}): boolean {
  for (const label in wanted) if (present?.[label] !== wanted[label]) return false;
  return true;
}
