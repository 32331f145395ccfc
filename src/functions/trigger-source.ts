// Everything that calls a function, in one form, whichever object or setting asks for it.

import type { ObjectKey } from "#store/store.ts";
import type { Route } from "./route.ts";

/** `route` and `schedule` are a function's own, and `service` is the route that a Service has by default. */
export const triggerKinds = [
  "route",
  "schedule",
  "service",
  "trigger",
  "httptrigger",
  "timetrigger",
  "messagequeuetrigger",
  "kuberneteswatchtrigger",
] as const;

export type TriggerKind = (typeof triggerKinds)[number];

export type TriggerDetails =
  | { type: "route"; route: Route }
  | {
      type: "schedule";
      cron: string;
      /** What an interval is counted from. */
      since?: string;
      /** Its name in the history. It has none if Fission's timer makes its calls. */
      recordedAs?: string;
    }
  | {
      type: "queue";
      queue: string;
      maxRetries: number;
      /** Unless it reads the tenant's own queues. */
      broker?: string;
    }
  | { type: "watch"; resource: string };

export type ListedTrigger = TriggerDetails & {
  kind: TriggerKind;
  /** The name is the function's, for one of its own. */
  key: ObjectKey;
  targets: Route["targets"];
  isEnabled: boolean;
  /** Why it has no switch: Fission runs it and knows of none, or nothing here runs it. */
  noSwitch?: "fission" | "not_run";
  /** Why the operator does not run it, although it is enabled. */
  message?: string;
  /** The operator has yet to take up its latest change. */
  isPending?: boolean;
  managedBy?: string;
  createdAt?: string;
};

export interface TriggerSource {
  /** It reads the store, so that a change shows at once on every replica. */
  list(namespace: string): Promise<ListedTrigger[]>;
  /** Takes one that `list` gave. Its definition stays. */
  setEnabled(trigger: ListedTrigger, isEnabled: boolean): Promise<unknown>;
}

export function onlyTarget(name: string): Route["targets"] {
  return [{ name, weight: 1 }];
}
