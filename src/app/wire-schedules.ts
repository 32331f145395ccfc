// Wires the scheduler. The servers fire functions' own schedules, since an installation may have no operator.

import { TimeTriggerSchedules } from "#backends/fission/schedules.ts";
import type { LeaderWork } from "#store/lease-lock.ts";
import { ScheduleStates } from "#triggers/schedule-states.ts";
import { Scheduler } from "#triggers/scheduler.ts";
import type { Process } from "./stores.ts";
import type { InvocationPorts, InvocationWiring } from "./wire-invocation.ts";

/** A scheduler for the objects of one kind, for one term of leadership. */
export function schedulerFor(
  source: "timetrigger" | "deployment" | "trigger",
  { store, tenants, history }: InvocationPorts,
  { invoker, index, recordCall, drainMs }: InvocationWiring,
  { settings, signal, log }: Process,
): Scheduler {
  return new Scheduler({
    ...{ invoker, history, drainMs, signal, log },
    states: new ScheduleStates(store, settings.SLESS_NAMESPACE, source),
    functions: index,
    isSuspended: (namespace) => tenants.isSuspended(namespace),
    record: recordCall,
  });
}

/** Runs until the signal aborts. On a cluster, one replica does the work. */
export function runSchedules(
  ports: InvocationPorts & { leadAs?(name: string, work: LeaderWork): Promise<void> },
  wiring: InvocationWiring,
  process: Process,
): Promise<void> {
  const { store, tenants, leadAs } = ports;
  const { podSchedules } = wiring;

  async function work(signal: AbortSignal): Promise<void> {
    const term = { ...process, signal };
    const timeTriggers = ports.hasFission
      ? await TimeTriggerSchedules.start({ ...term, store, tenants, hasFissionTimer: leadAs !== undefined })
      : undefined;
    await Promise.all([
      timeTriggers && schedulerFor("timetrigger", ports, wiring, term).follow(timeTriggers),
      podSchedules && schedulerFor("deployment", ports, wiring, term).follow(podSchedules),
    ]);
    await timeTriggers?.takeOvers.idle();
  }
  return leadAs ? leadAs("sless-schedules", work) : work(process.signal);
}
