import type { Deployed, Release } from "#controller/driver.ts";
import { type ResourceSpec, SlessFunctions, SlessServices } from "#controller/objects.ts";
import type { ApiObject, Kind, ObjectStore } from "#store/store.ts";
import { isProblem, isTimeout, Problem, type ProblemCode } from "#support/problem.ts";
import type { Context } from "./context.ts";

/** A build's log can be long, and its cause is at its end. */
const LONGEST_MESSAGE = 16 * 1024;

const PASSING: ProblemCode[] = ["conflict", "rate_limited", "unauthorized"];

export function releaseOf(
  { codeAndSecrets }: Context,
  { metadata }: ApiObject,
  program: ResourceSpec,
  scale: Release["scale"],
): Release {
  const { namespace, name, uid = "", generation = 0 } = metadata;
  return {
    key: { namespace, name },
    uid,
    generation,
    program,
    scale,
    code: () => codeAndSecrets.code(program),
    secretEnv: () => codeAndSecrets.secrets(namespace, program.secretEnv),
    buildEnv: () => codeAndSecrets.secrets(namespace, program.buildEnv),
  };
}

/** Answers with a failure that is the release's own. Any other is thrown, to be tried again. */
export async function tryDeploy(
  { driver, store }: Context,
  release: Release,
  signal: AbortSignal,
): Promise<Deployed | { failure: string }> {
  try {
    await checkName(store, release);
    return await driver.deploy(release, signal);
  } catch (error) {
    signal.throwIfAborted();
    const problem = isProblem(error) ? error : undefined;
    if (isTimeout(error) || problem?.code === "timeout")
      return {
        failure:
          `The deploy did not end in ${release.program.buildTimeoutSec}s. Raise build_timeout_sec if it needs longer. ${problem?.message ?? ""}`.trim(),
      };
    if (problem && problem.status < 500 && !PASSING.includes(problem.code))
      return { failure: problem.message.slice(-LONGEST_MESSAGE) };
    throw error;
  }
}

/** kubectl lets objects of two kinds have one name. A Function then has it before a Service, and that before a job. */
async function checkName(store: ObjectStore, { key, uid }: Release): Promise<void> {
  for (const kind of [SlessFunctions, SlessServices]) {
    const holder = await store.get(kind, key);
    if (holder?.metadata.uid === uid) return;
    if (holder?.metadata.deletionTimestamp)
      throw new Problem("conflict", `The ${kind.kind} ${key.name} is still being deleted.`);
    if (holder)
      throw new Problem("already_exists", `A ${kind.kind} has the name ${key.name}. Choose another.`);
  }
}

/** Removes all that an object with a name among the functions has. */
export async function withdraw(
  { driver, codeAndSecrets }: Context,
  { plural }: Kind,
  { metadata }: ApiObject,
): Promise<void> {
  const { namespace, name, uid = "" } = metadata;
  await driver.remove({ namespace, name, uid });
  await codeAndSecrets.discardAll({ namespace, name, plural });
}
