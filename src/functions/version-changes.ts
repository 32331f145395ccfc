import { isDeepStrictEqual } from "node:util";
import { changedKeys } from "#support/records.ts";
import type { NewVersion } from "./backend.ts";
import { keysInScope, settings as table } from "./settings.ts";
import type { VersionChanges } from "./version.ts";
import { type VersionWithSecrets, variablesOf } from "./version-secrets.ts";

/** The record is an annotation, so it must stay small. */
const MOST_NAMES = 30;

/** What a draft changes of the version with this number. */
export function changesOf(
  { identity, settings }: NewVersion,
  { version, secrets }: VersionWithSecrets,
  from: number,
): VersionChanges {
  const before = variablesOf(version, secrets);
  const keys = [...keysInScope("version"), "timeoutSec" as const, "canInvoke" as const];
  const isNewCode = version.code?.hash !== identity.hash;
  const changed = [
    ...(isNewCode ? ["code"] : []),
    ...(version.settings.runtime === settings.runtime ? [] : ["runtime"]),
    ...keys
      .filter((key) => !isDeepStrictEqual(version.settings[key], settings[key]))
      .map((key) => table[key].name),
    ...changedKeys(before.env, settings.env).map((name) => `env.${name}`),
    ...changedKeys(before.secretEnv, settings.secretEnv).map((name) => `secret_env.${name}`),
    ...changedKeys(before.buildEnv, settings.buildEnv).map((name) => `build_env_vars.${name}`),
  ];
  const files = isNewCode ? changedKeys(version.code?.files, identity.files) : [];
  return { from, settings: changed.slice(0, MOST_NAMES), files: files.slice(0, MOST_NAMES) };
}
