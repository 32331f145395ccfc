import {
  type HttpTrigger,
  HttpTriggers,
  type QueueTrigger,
  QueueTriggers,
  type TimeTrigger,
  TimeTriggers,
  type WatchTrigger,
  WatchTriggers,
} from "#backends/fission/objects/kinds.ts";
import { routeKey } from "#functions/function-route.ts";
import { type ListedTrigger, onlyTarget, type TriggerSource } from "#functions/trigger-source.ts";
import { BROKER_TYPE } from "#queue/queues.ts";
import { isCandidate } from "#store/labels.ts";
import type { ApiObject, Kind, ObjectKey, ObjectStore } from "#store/store.ts";
import { isOff, setSwitch } from "#store/switches.ts";
import { modify } from "#store/writes.ts";
import { validateSchedule } from "#triggers/cron.ts";
import { routeOfTrigger } from "./routes.ts";
import type { TenantPrefixing } from "./tenant-prefixing.ts";
import { cronOf, isParked, isSwitchedOff, sinceOf, withSchedule } from "./time-trigger.ts";
import { isOwnSchedule, isPartOf, scheduleKey } from "./triggers.ts";

export interface FissionTriggerOptions {
  store: ObjectStore;
  prefixing: TenantPrefixing;
  /** On a cluster, Fission's own programs run its plain time, queue and watch triggers. */
  isCluster: boolean;
}

/** Fission's triggers, with those that are a function's own route and schedule. */
export class FissionTriggerSource implements TriggerSource {
  constructor(private readonly options: FissionTriggerOptions) {}

  async list(namespace: string): Promise<ListedTrigger[]> {
    const listed = async <T extends ApiObject>(kind: Kind<T>, read: (object: T) => ListedTrigger) => {
      const { items } = await this.options.store.list(kind, { namespace });
      return items
        .filter((object) => !isCandidate(object) && !object.metadata.deletionTimestamp)
        .map((object) => ({ ...read(object), createdAt: object.metadata.creationTimestamp }));
    };
    const lists = await Promise.all([
      listed(HttpTriggers, (trigger) => this.#route(trigger)),
      listed(TimeTriggers, (trigger) => this.#schedule(trigger)),
      listed(QueueTriggers, (trigger) => this.#queue(trigger)),
      listed(WatchTriggers, (trigger) => this.#watch(trigger)),
    ]);
    return lists.flat();
  }

  setEnabled({ type, kind, key }: ListedTrigger, isEnabled: boolean): Promise<unknown> {
    const { store } = this.options;
    if (type === "queue") return modify(store, QueueTriggers, key, (it) => setSwitch(it, type, isEnabled));
    if (type === "route")
      return modify(store, HttpTriggers, kind === "route" ? routeKey(key) : key, (it) =>
        setSwitch(it, type, isEnabled),
      );
    return modify(store, TimeTriggers, kind === "schedule" ? scheduleKey(key) : key, (trigger) => {
      if (isSwitchedOff(trigger) !== isEnabled) return;
      const cron = cronOf(trigger);
      // Parking stops Fission's timer. The schedule starts afresh, so the times while it was off are not owed.
      const parks = !isEnabled || (isOwnSchedule(trigger) && !validateSchedule(cron));
      Object.assign(trigger, withSchedule(trigger, cron, { parks }));
      setSwitch(trigger, "schedule", isEnabled);
    });
  }

  #route(trigger: HttpTrigger): ListedTrigger {
    const route = routeOfTrigger(trigger);
    const fn = functionKeyOf(trigger);
    const isOwn = !route.isWeighted && route.key.name === routeKey(fn).name && isPartOf(fn, trigger);
    return {
      ...(isOwn ? { kind: "route", key: fn } : { kind: "httptrigger", key: route.key }),
      type: "route",
      route: { ...route, path: this.options.prefixing.visiblePath(fn.namespace, route.path) },
      targets: route.targets,
      isEnabled: !route.isOff,
    };
  }

  #schedule(trigger: TimeTrigger): ListedTrigger {
    const fn = functionKeyOf(trigger);
    const isOurs = !this.options.isCluster || (isOwnSchedule(trigger) && isParked(trigger));
    return {
      ...(isOwnSchedule(trigger)
        ? { kind: "schedule", key: fn }
        : { kind: "timetrigger", key: trigger.metadata }),
      ...{ type: "schedule", cron: cronOf(trigger), since: sinceOf(trigger) },
      recordedAs: isOurs ? trigger.metadata.name : undefined,
      targets: onlyTarget(fn.name),
      isEnabled: !isSwitchedOff(trigger),
    };
  }

  #queue(trigger: QueueTrigger): ListedTrigger {
    const { topic, maxRetries = 0, messageQueueType = "" } = trigger.spec;
    const isOurs = !this.options.isCluster && messageQueueType === BROKER_TYPE;
    return {
      ...{ kind: "messagequeuetrigger", key: trigger.metadata, type: "queue", queue: topic, maxRetries },
      ...(!isOurs && { broker: messageQueueType, noSwitch: this.#noSwitch }),
      targets: onlyTarget(functionKeyOf(trigger).name),
      isEnabled: !(isOurs && isOff(trigger, "queue")),
    };
  }

  #watch(trigger: WatchTrigger): ListedTrigger {
    return {
      ...{
        kind: "kuberneteswatchtrigger",
        key: trigger.metadata,
        type: "watch",
        resource: trigger.spec.type,
      },
      targets: onlyTarget(functionKeyOf(trigger).name),
      isEnabled: true,
      noSwitch: this.#noSwitch,
    };
  }

  get #noSwitch(): ListedTrigger["noSwitch"] {
    return this.options.isCluster ? "fission" : "not_run";
  }
}

function functionKeyOf({
  metadata,
  spec,
}: HttpTrigger | TimeTrigger | QueueTrigger | WatchTrigger): ObjectKey {
  return { namespace: metadata.namespace, name: spec.functionref?.name ?? "" };
}
