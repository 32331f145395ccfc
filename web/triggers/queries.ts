import type { UseQueryResult } from "@tanstack/react-query";
import { api } from "#web/api/client.ts";
import { usePolled } from "#web/api/queries.ts";
import type { TriggerView } from "#web/api/types.ts";

export type TriggerOf<Type extends TriggerView["type"]> = Extract<TriggerView, { type: Type }>;

export const triggerApi = api.triggers[":kind"][":name"];

export function addressOf({ kind, name }: TriggerView): { param: { kind: string; name: string } } {
  return { param: { kind, name: encodeURIComponent(name) } };
}

export function useTriggers<Type extends TriggerView["type"]>(type: Type): UseQueryResult<TriggerOf<Type>[]> {
  return usePolled(api.triggers, { query: { type } }) as UseQueryResult<TriggerOf<Type>[]>;
}

export function useTriggersOf(functionName: string): UseQueryResult<TriggerView[]> {
  return usePolled(api.triggers, { query: { function: functionName } });
}

export function ofType<Type extends TriggerView["type"]>(all: TriggerView[], type: Type): TriggerOf<Type>[] {
  return all.filter((trigger): trigger is TriggerOf<Type> => trigger.type === type);
}

/** What it matches or reads, in a few words. */
export function subjectOf(trigger: TriggerView): string {
  switch (trigger.type) {
    case "route":
      return trigger.path;
    case "schedule":
      return trigger.cron;
    case "queue":
      return trigger.queue;
    case "watch":
      return trigger.resource;
  }
}
