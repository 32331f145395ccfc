import type { Bundle } from "#bundle/index.ts";
import type { BuildReport } from "#languages/adapter.ts";
import { textOf } from "#languages/sources.ts";
import { say } from "#support/messages/index.ts";

/** A longer range was not written by a person, and would be slow to test. */
export const LONGEST_RANGE = 256;
const MAJORS = Array.from({ length: 50 }, (_, index) => 18 + index);

/** The major versions of Node that the project allows. Only the adapter knows which one it runs on. */
export function enginesOf(bundle: Bundle, manifest: Record<string, unknown>): BuildReport["engines"] {
  const declared = [
    { source: say("node_engines_field"), range: Object(manifest.engines).node },
    ...[".nvmrc", ".node-version"].map((source) => ({
      source,
      range: /^v?(\d+)/.exec(textOf(bundle, source) ?? "")?.[1],
    })),
  ].find(({ range }) => typeof range === "string" && range.length <= LONGEST_RANGE);
  if (!declared) return undefined;
  const named: string[] = declared.range.match(/\d+\.\d+(\.\d+)?/g) ?? [];
  const allowed = [...MAJORS.flatMap((major) => [`${major}.0.0`, `${major}.999.0`]), ...named]
    .map((version) => (version.split(".").length === 2 ? `${version}.0` : version))
    .filter((version) => Bun.semver.satisfies(version, declared.range));
  return { ...declared, majors: [...new Set(allowed.map((version) => Number.parseInt(version, 10)))] };
}
