import type { HttpTrigger } from "#backends/fission/objects/kinds.ts";
import type { Bundle } from "#bundle/index.ts";
import type { HandlerStyle } from "#languages/handler-styles.ts";
import type { ObjectKey } from "#store/store.ts";

/** The function names and routes that a tenant holds by other means than Fission's objects. */
export interface Claims {
  namesIn(namespace: string): Promise<string[]>;
  /** With their paths as the tenant sees them. */
  routesIn(namespace: string): Promise<HttpTrigger[]>;
  /** Refuses a change to a function that is somebody else's to make. */
  requireUnclaimed(key: ObjectKey): void;
  functionsIn(namespace: string): ClaimedFunction[];
  find(key: ObjectKey): ClaimedFunction | undefined;
}

/** As much of a claimed function as the console shows. */
export interface ClaimedFunction {
  key: ObjectKey;
  runtime: string;
  /** Left out if it is detected. */
  entrypoint?: string;
  /** Left out for `auto`. */
  handlerStyle?: HandlerStyle;
  pickedStyle?: HandlerStyle;
  warnings: string[];
  buildCommand?: string;
  buildEnvNames: string[];
  status: "building" | "ready" | "failed";
  /** Why it has failed, or does not serve. */
  message?: string;
  serving: boolean;
  route?: HttpTrigger;
  cron?: string;
  memoryMb: number;
  timeoutSec: number;
  scale: { min: number; max: number };
  env: Record<string, string>;
  secretNames: string[];
  revision?: string;
  createdAt?: string;
  code(): Promise<Bundle>;
}
