import type { Bundle } from "#bundle/index.ts";
import { textOf } from "#languages/sources.ts";
import { coded } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";

export function packageJsonOf(bundle: Bundle): Record<string, unknown> | Problem {
  try {
    return { ...JSON.parse(textOf(bundle, "package.json") ?? "{}") };
  } catch (cause) {
    return new Problem("invalid", coded("package_json_invalid", { cause: messageOf(cause) }), { cause });
  }
}
