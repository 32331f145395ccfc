import { randomBytes } from "node:crypto";
import type { Bundle } from "#bundle/index.ts";
import type { ObjectKey, OwnerReference } from "#store/store.ts";
import { aboutField, coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { attemptOf } from "./attempts.ts";
import type { StoredFunction } from "./backend.ts";
import type { CodeIdentity } from "./code-identity.ts";
import type { Dependent } from "./dependents.ts";
import type { RedeployInput } from "./description.ts";
import type { Route } from "./route.ts";
import type { StoredSpec } from "./version.ts";

/** A function that a sless.io object asks for. It holds its name from before it is deployed. */
export interface Declaration {
  key: ObjectKey;
  uid: string;
  /** The uid of the function that another door made, if the object was made for that. */
  adoptedUid?: string;
  /** A job's own code, which changes only with the job. */
  isJob: boolean;
  isService: boolean;
  settings: StoredSpec;
  variables: { env: Record<string, string>; secretNames: string[]; buildNames: string[] };
  /** Of the object's latest change. */
  status: "building" | "ready" | "failed";
  message?: string;
  code?: CodeIdentity;
  createdAt?: string;
  /** Whether a function with this `edition` was changed through another door after the object's latest change. */
  isSupersededBy(edition: string | undefined): boolean;
  readCode(): Promise<Bundle>;
  input(): Promise<RedeployInput>;
}

/** The sless.io objects, as far as the other doors must know of them. */
export interface Declarations {
  find(key: ObjectKey): Declaration | undefined;
  inNamespace(namespace: string): Declaration[];
  /** The route and the schedule with which Triggers or a Service call the function. */
  triggersOf(key: ObjectKey): { route?: Route; schedule?: string; scheduleSince?: string };
  /** The Triggers and the jobs that call the function. They outlast it. */
  dependentsOf(key: ObjectKey): Dependent[];
  /** The routes that they hold against this one. They are read from the store, for use under the namespace's lock. */
  findRivals(route: Route): Promise<Route[]>;
  /** Whether the object has a change that the operator has yet to deploy. It is read from the store too. */
  awaitsDeploy(stored: StoredFunction): Promise<boolean>;
  /** Deletes the object that declares the function, which would otherwise deploy it again. */
  withdraw(stored: StoredFunction): Promise<void>;
}

/** The object's latest change, unless another door has made a later one. */
export function standingDeclaration(fn: StoredFunction, declared?: Declaration): Declaration | undefined {
  return attemptOf(fn) || declared?.isSupersededBy(fn.live?.settings.edition) ? undefined : declared;
}

/** The same, if it has code and has failed or is under way. */
export function undeployedChange(fn: StoredFunction, declared?: Declaration): Declaration | undefined {
  return declared?.code && declared.status !== "ready" ? standingDeclaration(fn, declared) : undefined;
}

const EDITED = "edited-";

/** The `edition` of a declared function: its object's generation, or a new mark for each change by another door. */
export function editionFor(generation: number | undefined): string {
  return generation === undefined ? EDITED + randomBytes(6).toString("hex") : String(generation);
}

export function isEditedElsewhere(edition: string | undefined): boolean {
  return edition?.startsWith(EDITED) ?? false;
}

export function refuseJob(declared: Declaration | undefined): void {
  if (declared?.isJob) throw new Problem("conflict", coded("function_of_job", { name: declared.key.name }));
}

/** For a change that takes the route away. A Service would fall back on its default route, which takes everything. */
export function refuseService(declared: Declaration | undefined): void {
  if (declared?.isService)
    throw new Problem(
      "invalid",
      aboutField("route", say("service_needs_route", { name: declared.key.name })),
    );
}

/** A Function, a Service or a job, as the owner of what is made for it. */
export interface Declarer {
  reference: OwnerReference;
  /** Of the Secrets that hold its variables. */
  secretNames: string[];
  owns(stored: StoredFunction): boolean;
}
