import type { Bundle } from "#bundle/index.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { CodeIdentity } from "./code-identity.ts";
import type { RolloutStatus } from "./rollout-status.ts";
import type { FunctionSpec } from "./spec.ts";
import type { SecretsRecord } from "./version.ts";

export const DEPLOY_TIMEOUT_MS = 15 * 60_000;

export interface FunctionDescription
  extends Omit<FunctionSpec, "secretEnv" | "buildEnv" | "appRoute" | "verify" | "noTraffic"> {
  uid: string;
  /** The number of the version that serves. */
  version?: number;
  /** The percentage of calls that each version takes, by its number. */
  traffic?: Record<string, number>;
  rolloutStatus?: RolloutStatus;
  /** The style in which that version is called, where it is known. */
  pickedStyle?: HandlerStyle;
  /** From that version's build and its adapter. */
  warnings?: string[];
  /** `failed` when a part of the function is missing or was replaced. Deploying again mends that. */
  status: "building" | "succeeded" | "failed";
  code?: CodeIdentity;
  secrets: SecretsRecord;
  /** Left out if the build has no variables. */
  buildSecrets?: SecretsRecord;
  expiresAt?: string;
}

export type DeployEvent =
  | { stage: "building" | "loading" | "switching" }
  /** After `building`, which comes again once the build has a slot. */
  | { stage: "waiting"; reason: string }
  | { warning: string };

/** Who asked for a change, and through which door. */
export interface Author {
  actor: string;
  door: string;
}

/** Whom a change is made for, and how long it may take. */
export interface DeployContext {
  key: ObjectKey;
  /** Aborting undoes the deploy. */
  signal: AbortSignal;
  /** The time that its build waits for a slot does not count. */
  timeoutMs: number;
  /** Says that the caller stops waiting if a build begins, which makes the deploy an attempt. */
  detaches?: boolean;
  /** Recorded with a new version. */
  author?: Author;
  /** The sless.io object that asks for the change, if one does. */
  owner?: { uid: string; generation: number };
  report(event: DeployEvent): void;
}

export interface DeployRequest extends DeployContext {
  /** `create` fails with `already_exists`, and `update` with `not_found`. */
  mode: "create" | "update" | "either";
  settings: FunctionSpec;
  /** Without it, the deployed code stays, and so does any code that has failed. */
  code?: Bundle;
  /** Replaces a live version that has the adapter of release 0.1.20, even if nothing else differs. */
  renewsAdapter?: boolean;
}

/** What the `fission` provider needs of the service, which runs either in the provider or on a platform. */
export interface SimpleFunctions {
  describe(key: ObjectKey): Promise<FunctionDescription | undefined>;
  /** Success means that the new code answers, or that its rollout has begun. Failure leaves the previous version serving. */
  deploy(request: DeployRequest): Promise<FunctionDescription>;
  remove(key: ObjectKey): Promise<void>;
}

export function noSuchFunction(key: ObjectKey): Problem {
  return new Problem("not_found", coded("no_such_function", { key: formatKey(key) }));
}

export function nameTaken(key: ObjectKey): Problem {
  return new Problem("already_exists", coded("function_exists", { key: formatKey(key) }));
}

export function beingDeployed({ name }: ObjectKey): Problem {
  return new Problem("conflict", coded("function_being_deployed", { name }));
}

export function noCodeToKeep(): Problem {
  return new Problem("invalid", coded("no_code_to_keep"));
}

export function beingRolledOut({ name }: ObjectKey): Problem {
  return new Problem("conflict", coded("function_being_rolled_out", { name }));
}
