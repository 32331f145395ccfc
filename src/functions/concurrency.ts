import { MANY_CALLS } from "#invocation/capacity.ts";
import { languageNamed } from "#languages/index.ts";
import { say } from "#support/messages/index.ts";
import type { LiveFunction } from "./backend.ts";
import type { StoredSpec, Version } from "./version.ts";

function isSerial({ settings }: Version): boolean {
  return !settings.startCommand && languageNamed(settings.runtime)?.isSerial === true;
}

/** The calls that one instance of the version takes at once. No setting can give a serial runtime more than one. */
export function concurrencyOf(
  version: Version,
  { maxConcurrency }: Pick<StoredSpec, "maxConcurrency">,
): number {
  return isSerial(version) ? 1 : (maxConcurrency ?? MANY_CALLS);
}

export function concurrencyWarningsOf({ version, settings: { maxConcurrency = 1 } }: LiveFunction): string[] {
  if (!version || maxConcurrency === 1 || !isSerial(version)) return [];
  return [say("concurrency_unused", { limit: maxConcurrency })];
}
