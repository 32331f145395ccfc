import type { z } from "zod";
import type { CodeIdentity } from "#backends/fission/code-identity.ts";
import type { Bundle } from "#bundle/index.ts";
import type { AdapterSettings } from "#languages/adapter.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import type { ObjectKey } from "#store/store.ts";
import type { functionSpec } from "./spec.ts";

export const LONGEST_FUNCTION_NAME = 50;

export const DEPLOY_TIMEOUT_MS = 15 * 60_000;

export const simpleFunctionDefaults = { memoryMb: 256, timeoutSec: 60, minScale: 0, maxScale: 1 } as const;

/** Everything about a simple function but its name and its code. */
export type FunctionSpec = z.infer<typeof functionSpec>;

export interface FunctionDescription
  extends Omit<FunctionSpec, "secretEnv" | "buildEnv" | "appRoute" | "verify"> {
  uid: string;
  /** The style in which the live version is called, where that is known. */
  pickedStyle?: HandlerStyle;
  /** What its build and its adapter had to say of the live version. */
  warnings?: string[];
  /** As `secrets`, for the build's variables. It is left out if there are none. */
  buildSecrets?: { names: string[]; revision: string };
  /** `failed` when a part of it is missing or was replaced; deploying again mends that. */
  status: "building" | "succeeded" | "failed";
  code?: CodeIdentity;
  /** Secret values are never described. The revision changes whenever they do. */
  secrets: { names: string[]; revision: string };
  expiresAt?: string;
}

export type DeployEvent = { stage: "building" | "loading" | "switching" } | { warning: string };

export interface DeployRequest {
  key: ObjectKey;
  /** `create` fails with `already_exists`, and `update` with `not_found`. */
  mode: "create" | "update" | "either";
  settings: FunctionSpec;
  /** Without it, the deployed code stays. */
  code?: Bundle;
  /** Aborting undoes the deploy. */
  signal: AbortSignal;
  timeoutMs: number;
  /** Says that the caller stops waiting if a build begins, which makes the deploy an attempt. */
  detaches?: boolean;
  /** Replaces a live version that has the adapter of release 0.1.20, even if nothing else differs. */
  renewsAdapter?: boolean;
  convention?: AdapterSettings["convention"];
  report(event: DeployEvent): void;
}

/** Functions made of a directory and a few settings: deployed here, or by a platform on our behalf. */
export interface SimpleFunctions {
  describe(key: ObjectKey): Promise<FunctionDescription | undefined>;
  /** Success means that the new code answers. Failure leaves the previous version serving. */
  deploy(request: DeployRequest): Promise<FunctionDescription>;
  remove(key: ObjectKey): Promise<void>;
}

/** What is wrong with an environment variable's name, if anything is. */
export function validateVariableName(name: string): string | undefined {
  if (name === "__proto__") return "cannot be held by Node's process.env";
  return /^[A-Za-z_]\w*$/.test(name) ? undefined : "must be letters, digits and _, not starting with a digit";
}

/** The HTTPTrigger of a simple function. */
export function routeKey({ namespace, name }: ObjectKey): ObjectKey {
  return { namespace, name: `${name}-route` };
}
