// What changes when one kept version serves in place of another.

import { z } from "zod";
import type { ObjectStore } from "#store/store.ts";
import { changedKeys } from "#support/records.ts";
import type { Backend, StoredFunction } from "./backend.ts";
import { diffFiles, fileDiff } from "./file-diff.ts";
import { keysInScope, namedSettings } from "./settings.ts";
import { findVersion } from "./traffic.ts";
import { keptVersions, type Version, withSettingsOf } from "./version.ts";
import { type VersionWithSecrets, variablesOf } from "./version-secrets.ts";

const value = z.union([z.string(), z.number()]).nullable();

const settingDiff = z.object({
  name: z
    .string()
    .describe("Such as `memory_mb`, `env.MODE`, `secret_env.API_KEY` or `build_env_vars.TOKEN`."),
  change: z.enum(["added", "removed", "changed"]),
  is_secret: z.boolean().describe("Then both values are null."),
  from: value,
  to: value,
});
type SettingDiff = z.infer<typeof settingDiff>;

export const versionDiff = z.object({
  from: z.number(),
  to: z.number(),
  settings: z.array(settingDiff),
  files: z.array(fileDiff).describe("Those that differ, the shallowest first."),
});
export type VersionDiff = z.infer<typeof versionDiff>;

export interface DiffRequest {
  from: number;
  to: number;
  /** Leaves out every other file. */
  path?: string;
}

type Values = Record<string, string | number | null>;

export async function diffVersions(
  { store, backend }: { store: ObjectStore; backend: Backend },
  stored: StoredFunction,
  { from, to, path }: DiffRequest,
): Promise<VersionDiff> {
  const [before, after] = [await findVersion(store, stored, from), await findVersion(store, stored, to)];
  const isSameCode = before.version.code && before.version.code.hash === after.version.code?.hash;
  const files = isSameCode
    ? []
    : await diffFiles(await backend.readCode(before.version), await backend.readCode(after.version), path);
  return { from, to, settings: diffSettings(stored, before, after), files };
}

function diffSettings(
  stored: StoredFunction,
  from: VersionWithSecrets,
  to: VersionWithSecrets,
): SettingDiff[] {
  const [before, after] = [variablesOf(from.version, from.secrets), variablesOf(to.version, to.secrets)];
  // A variable that was made secret later usually kept its value.
  const secretNames = keptVersions(stored).flatMap(({ secrets, buildSecrets }) => [
    ...secrets.names,
    ...(buildSecrets?.names ?? []),
  ]);
  return [
    ...differences("", settingsOf(stored, from.version), settingsOf(stored, to.version), () => false),
    ...differences("env.", before.env, after.env, (name) => secretNames.includes(name)),
    ...differences("secret_env.", before.secretEnv, after.secretEnv, () => true),
    ...differences("build_env_vars.", before.buildEnv, after.buildEnv, () => true),
  ];
}

/** Those that the function has while this version serves. */
function settingsOf({ live }: StoredFunction, version: Version): Values {
  const present = live?.settings ?? version.settings;
  const settings = version.name === live?.version?.name ? present : withSettingsOf(version, present);
  return {
    runtime: settings.runtime,
    environment: settings.environment ?? null,
    ...namedSettings(settings, [...keysInScope("version"), "timeoutSec"]),
  };
}

function differences(
  prefix: string,
  before: Values,
  after: Values,
  isSecret: (name: string) => boolean,
): SettingDiff[] {
  return changedKeys(before, after).map((name) => {
    const [from = null, to = null] = [before, after].map((it) => (Object.hasOwn(it, name) ? it[name] : null));
    return {
      name: prefix + name,
      change: (from === null && "added") || (to === null && "removed") || "changed",
      is_secret: isSecret(name),
      ...(isSecret(name) ? { from: null, to: null } : { from, to }),
    };
  });
}
