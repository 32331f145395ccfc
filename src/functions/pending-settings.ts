// The settings that went with a deploy that failed. Its code may need them, so the next try has them too.

import type { ObjectStore } from "#store/store.ts";
import { changedKeys, pick, unlessEmpty } from "#support/records.ts";
import { keptAttempts } from "./attempts.ts";
import type { StoredFunction } from "./backend.ts";
import { settingKeys } from "./settings.ts";
import type { FunctionSpec } from "./spec.ts";
import { keptVersions, numberOf, type Version } from "./version.ts";
import { type Variables, variablesOf, withSecrets } from "./version-secrets.ts";

/** The live settings with what the kept attempts were to change. A setting that has changed since stays as it is now. */
export async function withPendingSettings(
  store: ObjectStore,
  stored: StoredFunction,
  live: FunctionSpec,
): Promise<FunctionSpec> {
  const attempts = stored.live ? keptAttempts(stored) : [];
  let settings = live;
  for (const attempt of attempts) {
    const asked = await variablesIn(store, attempt);
    if (!asked || !attempt.settingsBefore) continue;
    const origin = keptVersions(stored).find(
      (version) => numberOf(stored, version) === attempt.changes?.from,
    );
    const before = { ...attempt.settingsBefore, ...(await variablesIn(store, origin)) };
    settings = withChanges(settings, { live, before, asked: { ...attempt.settings, ...asked } });
  }
  return settings;
}

async function variablesIn(store: ObjectStore, version: Version | undefined): Promise<Variables | undefined> {
  const found = await withSecrets(store, version);
  return found && variablesOf(found.version, found.secrets);
}

interface Sides<T> {
  live: T;
  /** As it was when the attempt began. */
  before: T;
  asked: T;
}

function withChanges(settings: FunctionSpec, sides: Sides<Partial<FunctionSpec>>): FunctionSpec {
  const { live, before, asked } = sides;
  const pending = pendingKeys(sides);
  const keys = settingKeys.filter((key) => pending.includes(key));
  const merged = (field: keyof Variables): Record<string, string> => {
    const values = new Map(Object.entries(settings[field] ?? {}));
    for (const name of pendingKeys({ live: live[field], before: before[field], asked: asked[field] })) {
      const value = asked[field] && Object.hasOwn(asked[field], name) ? asked[field][name] : undefined;
      if (value === undefined) values.delete(name);
      else values.set(name, value);
    }
    return Object.fromEntries(values);
  };
  const env = merged("env");
  const secretEnv = merged("secretEnv");
  // A name cannot be both plain and secret, and what it is now counts.
  for (const name of Object.keys(env).filter((name) => Object.hasOwn(secretEnv, name)))
    delete (Object.hasOwn(settings.env, name) ? secretEnv : env)[name];
  return {
    ...settings,
    ...pick(asked, keys),
    ...(pending.includes("route") && pick(asked, ["route", "appRoute"])),
    env,
    secretEnv,
    buildEnv: unlessEmpty(merged("buildEnv")),
  };
}

function pendingKeys({ live, before, asked }: Sides<object | undefined>): string[] {
  const overtaken = changedKeys(before, live);
  return changedKeys(before, asked).filter((key) => !overtaken.includes(key));
}
