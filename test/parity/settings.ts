// A row for each setting of the product's table. The suite fails for a setting that has none.
import { expect } from "bun:test";
import { type SettingKey, type SettingValue, settings } from "#functions/settings.ts";
import { DAY_SEC } from "./api-doors.ts";
import type { Change, DoorName } from "./door.ts";
import type { Subject } from "./subject.ts";

interface Row<K extends SettingKey> {
  /** It is no door's default. Every door sets it, shows it, and keeps it through another's change. */
  value: SettingValue<K>;
  /** With it no call is answered by the function, so it has a test of its own. */
  isSetApart?: true;
  /** What a caller sees of it. */
  effect?(subject: Subject): Promise<unknown>;
}

const reports = (fields: object) => async (subject: Subject) =>
  expect(await (await subject.call()).json()).toMatchObject(fields);

export const settingRows: { [K in SettingKey]: Row<K> } = {
  entrypoint: { value: "app.run", effect: reports({ edition: "one" }) },
  handlerStyle: { value: "lambda", effect: reports({ style: "lambda" }) },
  buildCommand: { value: "echo yes > built.txt", effect: reports({ built: "yes" }) },
  startCommand: { value: "node server.js", isSetApart: true },
  memoryMb: { value: 192 },
  timeoutSec: { value: 45 },
  minScale: { value: 1 },
  maxScale: { value: 2 },
  maxConcurrency: { value: 20 },
  idleTimeoutSec: { value: 300 },
  private: {
    value: true,
    effect: async ({ tenant, path }) => expect((await tenant.call(path)).status).toBe(401),
  },
  schedule: { value: "@every 2s", effect: (subject) => subject.expectCalled({ trigger: "timer" }) },
  ttlSec: { value: 2 * DAY_SEC },
  canInvoke: { value: ["another", "a-third"] },
  rollout: { value: { steps: [100], interval: "1s", max_error_percent: 2.5, min_calls: 0 } },
  async: { value: true, isSetApart: true },
  maxRetries: { value: 2 },
  onFailure: { value: "another" },
};

export const everySetting: Change = Object.fromEntries(
  Object.entries(settingRows).map(([key, { value, isSetApart }]) => [
    settings[key].name,
    isSetApart ? (settings[key].default ?? null) : value,
  ]),
);

/** What each door changes of the others' functions. Only the memory makes a new version, which costs a pod. */
export const changeBy: Record<DoorName, Change> = {
  console: { timeout_sec: 50 },
  cli: { max_scale: 3 },
  v1: { memory_mb: 224 },
  sless_function: { schedule: "@every 1h" },
  fission_simple_function: { methods: ["GET"] },
};
