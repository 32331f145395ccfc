import type { ApiObject, Kind } from "#objects/store.ts";
import type { Release } from "#operator/driver.ts";
import type { Program } from "#operator/objects.ts";
import { isProblem, isTimeout, type ProblemCode } from "#support/problem.ts";
import type { Context } from "./context.ts";

/** A build's log can be long, and its cause is at its end. */
const LONGEST_MESSAGE = 16 * 1024;

const PASSING: ProblemCode[] = ["conflict", "rate_limited", "unauthorized"];

export function releaseOf(
  { belongings }: Context,
  { metadata }: ApiObject,
  program: Program,
  scale: Release["scale"],
): Release {
  const { namespace, name, uid = "", generation = 0 } = metadata;
  return {
    key: { namespace, name },
    uid,
    generation,
    program,
    scale,
    code: () => belongings.code(program),
    secretEnv: () => belongings.secrets(namespace, program),
  };
}

/** Answers with a failure that is the release's own. Any other is thrown, to be tried again. */
export async function tryDeploy(
  { driver }: Context,
  release: Release,
  signal: AbortSignal,
): Promise<{ image: string } | { failure: string }> {
  try {
    return await driver.deploy(release, signal);
  } catch (error) {
    signal.throwIfAborted();
    const problem = isProblem(error) ? error : undefined;
    if (isTimeout(error) || problem?.code === "timeout")
      return {
        failure: `The deploy did not end in ${release.program.buildTimeoutSec}s. Raise build_timeout_sec if it needs longer.`,
      };
    if (problem && problem.status < 500 && !PASSING.includes(problem.code))
      return { failure: problem.message.slice(-LONGEST_MESSAGE) };
    throw error;
  }
}

/** Removes all that an object with a name among the functions has. */
export async function withdraw(
  { driver, belongings }: Context,
  { plural }: Kind,
  { metadata }: ApiObject,
): Promise<void> {
  const { namespace, name, uid = "" } = metadata;
  await driver.remove({ namespace, name, uid });
  await belongings.discardAll({ namespace, name, plural });
}
