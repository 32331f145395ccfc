// The switch of a trigger whose spec has no place for one. It is an annotation, so no deploy or apply undoes it.
import { unlessEmpty, withoutNullish } from "#support/records.ts";
import { annotations } from "./labels.ts";
import type { ApiObject } from "./store.ts";

const marks = { route: annotations.routeOff, schedule: annotations.scheduleOff, queue: annotations.queueOff };

export type Switch = keyof typeof marks;

export function isOff(object: ApiObject | undefined, type: Switch): boolean {
  return object?.metadata.annotations?.[marks[type]] === "true";
}

export function setSwitch({ metadata }: ApiObject, type: Switch, isOn: boolean): void {
  metadata.annotations = unlessEmpty(
    withoutNullish({ ...metadata.annotations, [marks[type]]: isOn ? undefined : "true" }),
  );
}
