import { keepPreviousData, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api, named, read } from "#web/api/client.ts";
import { POLL_MS } from "#web/api/queries.ts";
import type { DeadLetter, QueueView } from "#web/api/types.ts";
import type { TriggerOf } from "#web/triggers/queries.ts";

const POLL_WHILE_WAITING_MS = 2000;
const POLL_DEAD_LETTERS_MS = 30_000;

export const queueApi = api.queues[":name"];

export function useQueues(): UseQueryResult<QueueView[]> {
  return useQuery({
    queryKey: ["/queues"],
    queryFn: () => read(api.queues.$get()),
    refetchInterval: ({ state }) =>
      state.data?.some(({ waiting, retrying }) => waiting + retrying > 0) ? POLL_WHILE_WAITING_MS : POLL_MS,
  });
}

/** Their bodies may be large, so it is mostly their count that tells when to read them again. */
export function useDeadLetters({ name, dead }: QueueView, limit: number): UseQueryResult<DeadLetter[]> {
  return useQuery({
    queryKey: ["/queues", name, "dead-letters", limit, dead],
    queryFn: () =>
      dead === 0 ? [] : read(queueApi["dead-letters"].$get({ ...named(name), query: { limit } })),
    placeholderData: keepPreviousData,
    refetchInterval: POLL_DEAD_LETTERS_MS,
    gcTime: 0,
  });
}

export function readersOf(queue: string, triggers: TriggerOf<"queue">[] = []): TriggerOf<"queue">[] {
  return triggers.filter((trigger) => trigger.broker === null && trigger.queue === queue);
}
