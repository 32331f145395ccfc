// How a provider or the CLI asks a platform to deploy on its behalf.

import type { DeployEvent, FunctionDescription } from "#functions/deploy-request.ts";
import type { ObjectKey } from "#store/store.ts";
import type { ProblemCode } from "#support/problem.ts";

export const PLATFORM_API = "/apis/platform.sless.io/v1";

export function functionPath({ namespace, name }: ObjectKey): string {
  return `${PLATFORM_API}/namespaces/${encodeURIComponent(namespace)}/functions/${encodeURIComponent(name)}`;
}

export function archivesPath(namespace: string): string {
  return `${PLATFORM_API}/namespaces/${encodeURIComponent(namespace)}/archives`;
}

/** A deploy is answered with JSON lines, so that a long build neither looks idle nor hides its progress. */
export type DeployLine = DeployEvent | { done: FunctionDescription } | { error: string; code: ProblemCode };
