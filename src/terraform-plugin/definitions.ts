import type { Path, Report } from "./diagnostics.ts";
import type { Planned, Schema, State } from "./schema.ts";
import type { Values } from "./value.ts";

export type Awaitable<T> = T | Promise<T>;

export type Json = null | string | number | boolean | Json[] | { [key: string]: Json };
export type PrivateState = Record<string, Json | undefined>;

export interface CallContext {
  /** Aborts on Ctrl-C, and when Terraform gives up on the call. */
  readonly signal: AbortSignal;
  warn(summary: string, detail: string, path?: Path): void;
  /** Keeps a secret out of all later diagnostics. Sensitive attributes need no such call. */
  conceal(secret: string): void;
}

export interface Context<Client> extends CallContext {
  readonly client: Client;
}

export interface ResourceContext<Client> extends Context<Client> {
  /** Stored with the resource and never shown. Change it in place; it is saved even if the call fails. */
  readonly privateState: PrivateState;
}

export interface PlanRequest<S extends Schema> {
  readonly config: Planned<S>;
  /** Null when creating, which includes the second half of a replacement. */
  readonly prior: State<S> | null;
  /** `prior` as it is spelt in state, where an optional string may be `""`. */
  readonly stored: State<S> | null;
  /** The configuration, with computed attributes at their prior values, or unknown when creating. */
  readonly plan: Planned<S>;
  /** Requires a replacement because of this attribute. */
  replace(attribute: keyof S & string): void;
}

export interface CreateRequest<S extends Schema> {
  /** What the plan left unknown is null here. */
  readonly planned: State<S>;
  /** Differs from `planned` where the plan kept a prior value. */
  readonly config: State<S>;
  /**
   * Sets the state to record if the call fails later. The values override the planned ones for a create
   * (Terraform taints the result), and the prior ones for an update.
   */
  checkpoint(values?: Partial<State<S>>): void;
}

export interface UpdateRequest<S extends Schema> extends CreateRequest<S> {
  readonly prior: State<S>;
}

export interface Described<S extends Schema> {
  readonly description: string;
  readonly schema: S;
  /** Checks attributes against each other. It runs before there is a client. */
  validate?(config: Planned<S>, report: Report): void;
}

/** Hooks get normalised values: defaults are filled in, and an empty optional string is null. */
export interface Resource<S extends Schema, Client> extends Described<S> {
  /**
   * The entry at index n turns stored state of schema version n into version n + 1, so the current version
   * is their number. Adding or removing an attribute needs none.
   */
  readonly upgrades?: readonly ((state: Values) => Values)[];

  /**
   * Amends the plan for a create or an update. It may set a computed attribute (make that one `stable`),
   * mark one `UNKNOWN`, or put a prior value in place of a configured one, which takes effect when Terraform
   * allows it: when neither is null. If a change remains, other computed attributes then become unknown.
   */
  plan?(
    request: PlanRequest<S>,
    context: ResourceContext<Client>,
  ): Awaitable<Partial<Planned<S>> | undefined>;

  /** The result fills in what the plan left unknown. Known planned values are kept. */
  create(request: CreateRequest<S>, context: ResourceContext<Client>): Awaitable<Partial<State<S>>>;

  /**
   * Gives undefined if the object is gone. Attributes left out keep their values. Give null for a string
   * that is unset, as `""` is stored.
   */
  read(state: State<S>, context: ResourceContext<Client>): Awaitable<Partial<State<S>> | undefined>;

  /** Works like `create`. It is not called for a semantically equal change. Without it, any change replaces. */
  update?(request: UpdateRequest<S>, context: ResourceContext<Client>): Awaitable<Partial<State<S>>>;

  delete(state: State<S>, context: ResourceContext<Client>): Awaitable<void>;

  /** Returns enough state for `read`, which runs next. Attributes left out are null there, even required ones. */
  import?(id: string, context: ResourceContext<Client>): Awaitable<Partial<State<S>>>;
}

export interface DataSource<S extends Schema, Client> extends Described<S> {
  /** The result supplies the computed attributes. */
  read(config: State<S>, context: Context<Client>): Awaitable<Partial<State<S>>>;
}

export type AnyResource<Client> = Resource<Schema, Client>;
export type AnyDataSource<Client> = DataSource<Schema, Client>;

export interface Provider<S extends Schema, Client> extends Described<S> {
  /** Values that come from resources not yet made are `UNKNOWN` during a plan. */
  configure(config: Planned<S>, context: CallContext): Awaitable<Client>;
  /** By full type name, such as `acme_bucket`. */
  readonly resources: Readonly<Record<string, AnyResource<Client>>>;
  readonly dataSources?: Readonly<Record<string, AnyDataSource<Client>>>;
}

export type AnyProvider<Client = unknown> = Provider<Schema, Client>;

// These check a definition against its schema and then forget the schema's type, so that definitions fit in
// one table. That is sound because the kit hands a hook only values that conform to the schema beside it.

export function defineResource<S extends Schema, Client>(resource: Resource<S, Client>): AnyResource<Client> {
  return resource as AnyResource<Client>;
}

export function defineDataSource<S extends Schema, Client>(
  dataSource: DataSource<S, Client>,
): AnyDataSource<Client> {
  return dataSource as AnyDataSource<Client>;
}

export function defineProvider<S extends Schema, Client>(provider: Provider<S, Client>): AnyProvider<Client> {
  return provider as AnyProvider<Client>;
}
