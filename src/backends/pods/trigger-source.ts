import { type ListedTrigger, onlyTarget, type TriggerSource } from "#functions/trigger-source.ts";
import { type Deployment, Deployments } from "#store/core-kinds.ts";
import { annotations } from "#store/labels.ts";
import type { ObjectStore } from "#store/store.ts";
import { isOff, setSwitch } from "#store/switches.ts";
import { modify } from "#store/writes.ts";
import { functionKeyOf, ownRoutesOf, ownTriggersIn, scheduleSinceOf } from "./deployment.ts";
import { inRole, workloadKey } from "./kinds.ts";

/** The own routes and schedules of the functions that run as pods. */
export class PodsTriggerSource implements TriggerSource {
  constructor(private readonly store: ObjectStore) {}

  async list(namespace: string): Promise<ListedTrigger[]> {
    const { items } = await this.store.list(Deployments, { namespace, labels: inRole("serve") });
    return items.flatMap(triggersOf);
  }

  setEnabled({ type, key }: ListedTrigger, isEnabled: boolean): Promise<unknown> {
    return modify(this.store, Deployments, workloadKey(key), (deployment) => {
      // The schedule starts afresh, so the times while it was off are not owed.
      if (type === "schedule" && isEnabled && isOff(deployment, type))
        deployment.metadata.annotations = {
          ...deployment.metadata.annotations,
          [annotations.scheduleSince]: new Date().toISOString(),
        };
      setSwitch(deployment, type === "route" ? type : "schedule", isEnabled);
    });
  }
}

function triggersOf(deployment: Deployment): ListedTrigger[] {
  const key = functionKeyOf(deployment);
  const common = { key, targets: onlyTarget(key.name), createdAt: deployment.metadata.creationTimestamp };
  const routes = ownRoutesOf([deployment]).map(
    (route): ListedTrigger => ({ ...common, kind: "route", type: "route", route, isEnabled: !route.isOff }),
  );
  const cron = ownTriggersIn(deployment).schedule;
  if (!cron) return routes;
  const schedule = { cron, since: scheduleSinceOf(deployment), recordedAs: `${key.name}-schedule` };
  return [
    ...routes,
    { ...common, ...schedule, kind: "schedule", type: "schedule", isEnabled: !isOff(deployment, "schedule") },
  ];
}
