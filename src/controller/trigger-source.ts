import {
  type ListedTrigger,
  onlyTarget,
  type TriggerDetails,
  type TriggerSource,
} from "#functions/trigger-source.ts";
import { annotations } from "#store/labels.ts";
import type { ObjectStore } from "#store/store.ts";
import { setSwitch } from "#store/switches.ts";
import { modify } from "#store/writes.ts";
import {
  defaults,
  intervalStartOf,
  isObserved,
  SlessServices,
  type Trigger,
  Triggers,
  type Workload,
} from "./objects.ts";
import { routesOf, routeTo } from "./routes.ts";

/** The Triggers of the sless API, and the default routes of its Services. */
export class ResourceTriggerSource implements TriggerSource {
  constructor(private readonly store: ObjectStore) {}

  async list(namespace: string): Promise<ListedTrigger[]> {
    const [triggers, services] = await Promise.all([
      this.store.list(Triggers, { namespace }),
      this.store.list(SlessServices, { namespace }),
    ]);
    return [
      ...triggers.items.filter(({ metadata }) => !metadata.deletionTimestamp).map(listedTrigger),
      ...services.items.flatMap(defaultRouteOf),
    ];
  }

  setEnabled({ kind, key }: ListedTrigger, isEnabled: boolean): Promise<unknown> {
    if (kind === "service")
      return modify(this.store, SlessServices, key, (service) => setSwitch(service, "route", isEnabled));
    return modify(this.store, Triggers, key, ({ spec }) => {
      spec.enabled = isEnabled;
    });
  }
}

function defaultRouteOf(service: Workload): ListedTrigger[] {
  const { metadata: key } = service;
  return routesOf([], [service]).map((route) => ({
    ...{ kind: "service", key, type: "route", route, targets: route.targets },
    isEnabled: !route.isOff,
    createdAt: key.creationTimestamp,
  }));
}

function listedTrigger(trigger: Trigger): ListedTrigger {
  const { metadata, spec, status } = trigger;
  return {
    ...{ kind: "trigger", key: metadata, ...detailsOf(trigger) },
    targets: onlyTarget(spec.functionRef),
    isEnabled: spec.enabled,
    isPending: !isObserved(trigger),
    message: isObserved(trigger) && spec.enabled ? status?.message : undefined,
    managedBy: metadata.annotations?.[annotations.managedBy],
    createdAt: metadata.creationTimestamp,
  };
}

function detailsOf(trigger: Trigger): TriggerDetails {
  const { metadata, spec } = trigger;
  if (spec.type === "http") return { type: "route", route: routeTo(spec.functionRef, metadata) };
  if (spec.type === "queue")
    return { type: "queue", queue: spec.queue ?? "", maxRetries: spec.maxRetries ?? defaults.maxRetries };
  return {
    type: "schedule",
    cron: spec.schedule ?? "",
    since: intervalStartOf(trigger),
    recordedAs: metadata.name,
  };
}
