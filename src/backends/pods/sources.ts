import { isDeepStrictEqual } from "node:util";
import type { Route, RouteSource } from "#functions/route.ts";
import { prefetchFor } from "#invocation/capacity.ts";
import type { FunctionSource, IndexedFunction } from "#invocation/function-index.ts";
import type { FunctionRunner } from "#invocation/runner.ts";
import { servingIn } from "#invocation/serving.ts";
import type { Deployment } from "#store/core-kinds.ts";
import type { Informer } from "#store/informer.ts";
import { annotations, isCandidate, isRemoving } from "#store/labels.ts";
import type { ObjectKey } from "#store/store.ts";
import { isOff } from "#store/switches.ts";
import type { ScheduledCall } from "#triggers/scheduled-run.ts";
import type { ScheduleSource } from "#triggers/scheduler.ts";
import {
  capacityOf,
  functionKeyOf,
  functionRecordIn,
  ownRoutesOf,
  ownTriggersIn,
  scheduleSinceOf,
} from "./deployment.ts";
import { notes, workloadKey } from "./kinds.ts";
import { limitsIn } from "./templates.ts";

/** The Deployments of functions, from memory, as the gateway and the invoker know functions and routes. */
export class PodsSources implements FunctionSource, RouteSource, ScheduleSource {
  readonly #known = new WeakMap<Deployment, IndexedFunction>();

  constructor(
    readonly deployments: Informer<Deployment>,
    readonly runner: FunctionRunner,
  ) {}

  get(key: ObjectKey): IndexedFunction | undefined {
    const deployment = this.deployments.get(workloadKey(key));
    return deployment && this.#known.getOrInsertComputed(deployment, () => this.#callable(deployment));
  }

  onChange(listener: (key: ObjectKey) => void): void {
    // Calls and the autoscaler change a Deployment all the time, and those changes are left out.
    const recordOf = (deployment?: Deployment): unknown =>
      deployment &&
      [
        annotations.settings,
        annotations.serving,
        annotations.removing,
        annotations.routeOff,
        annotations.scheduleOff,
        notes.triggers,
      ].map((name) => deployment.metadata.annotations?.[name]);
    this.deployments.subscribe((_, { before, after }) => {
      const deployment = after ?? before;
      if (deployment && !isDeepStrictEqual(recordOf(before), recordOf(after)))
        listener(functionKeyOf(deployment));
    });
  }

  routesIn(namespace: string): Route[] {
    return ownRoutesOf(this.deployments.inNamespace(namespace));
  }

  onRoutesChange(listener: (namespace: string) => void): void {
    this.onChange(({ namespace }) => listener(namespace));
  }

  /** The function's own schedule. */
  scheduleOf(key: ObjectKey): ScheduledCall | undefined {
    const deployment = this.deployments.get(workloadKey(key));
    const cron = deployment && ownTriggersIn(deployment).schedule;
    if (!cron || isOff(deployment, "schedule")) return undefined;
    const { metadata } = deployment;
    return {
      ...{ key: { ...key, uid: metadata.uid }, name: `${key.name}-schedule`, function: key.name, cron },
      since: scheduleSinceOf(deployment),
      after: metadata.annotations?.[annotations.scheduleSince],
    };
  }

  #callable(deployment: Deployment): IndexedFunction {
    const { annotations: marks } = deployment.metadata;
    const record = functionRecordIn(deployment);
    const expiry = isRemoving(deployment)
      ? 0
      : Date.parse(record?.expiresAt ?? "") || Number.POSITIVE_INFINITY;
    return {
      isPrivate: record?.settings.private ?? false,
      isOff: marks?.[notes.maxScale] === "0",
      isAside: isCandidate(deployment),
      serving: servingIn(deployment),
      canInvoke: record?.settings.canInvoke,
      capacity: capacityOf(deployment),
      prefetch: prefetchFor(capacityOf(deployment)),
      isAsync: record?.settings.async,
      maxRetries: record?.settings.maxRetries,
      onFailure: record?.settings.onFailure,
      takesEvents: !record || record.settings.convention === "event",
      style: record?.style,
      memoryMb: limitsIn(deployment.spec.template).memoryMb,
      expiry,
      removeAt: Number.isFinite(expiry) ? expiry : undefined,
      edition: record?.settings.edition,
      runner: this.runner,
    };
  }
}
