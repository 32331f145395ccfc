// What Functions, Services and jobs with code ask of the function service.

import { authorOfSpec } from "#controller/author.ts";
import { declarationOf, owns } from "#controller/declarations.ts";
import { SlessFunctions, SlessServices } from "#controller/objects.ts";
import type { Entry } from "#controller/resource-cache.ts";
import { attemptOf, exists } from "#functions/attempts.ts";
import type { StoredFunction } from "#functions/backend.ts";
import type { DeployTiming } from "#functions/build-wait.ts";
import { editionFor } from "#functions/declarations.ts";
import { type DeployEvent, type FunctionDescription, nameTaken } from "#functions/deploy-request.ts";
import { NoSuchVersion } from "#functions/traffic.ts";
import type { ApiObject, ObjectStore } from "#store/store.ts";
import { coded, say } from "#support/messages/index.ts";
import { isProblem, isTimeout, Problem, type ProblemCode } from "#support/problem.ts";
import type { Context } from "./context.ts";

/** A build's log can be long, and its cause is at its end. */
const LONGEST_MESSAGE = 16 * 1024;

const RETRYABLE: ProblemCode[] = ["conflict", "rate_limited", "unauthorized"];

export interface Deployed {
  description: FunctionDescription;
  image?: string;
}

/** The function as it is stored, in the present format. */
export async function readFunction(context: Context, entry: Entry): Promise<StoredFunction> {
  const declaration = declarationOf(entry, context.codeAndSecrets);
  await context.migrate?.(declaration);
  return context.functions.read(declaration.key);
}

/**
 * Resolves to a failure that is the object's own. Any other is thrown, to be tried again. `showWait` is given the
 * reason while the build waits for a slot, and then nothing.
 */
export async function tryDeploy(
  context: Context,
  entry: Entry,
  signal: AbortSignal,
  showWait: (reason: string | undefined) => Promise<void>,
): Promise<Deployed | { failure: string }> {
  // The status is written once at a time, and all of that before the caller writes the outcome.
  let shown = Promise.resolve();
  let wasWaiting = false;
  const report = (event: DeployEvent): void => {
    const reason = "reason" in event ? event.reason : undefined;
    // A write that fails loses only the message.
    if (reason || wasWaiting) shown = shown.then(() => showWait(reason)).catch(() => {});
    wasWaiting = reason !== undefined;
  };
  try {
    await checkName(context.store, entry.object);
    const description = await deploy(context, entry, { signal, report }).finally(() => shown);
    return { description, image: (await readFunction(context, entry)).live?.version?.image };
  } catch (error) {
    signal.throwIfAborted();
    const problem = isProblem(error) ? error : undefined;
    if (isTimeout(error) || problem?.code === "timeout") {
      const late = say("deploy_timed_out", { seconds: entry.program.buildTimeoutSec });
      return { failure: `${late} ${problem?.message ?? ""}`.trim() };
    }
    if (
      problem &&
      problem.status < 500 &&
      (error instanceof NoSuchVersion || !RETRYABLE.includes(problem.code))
    )
      return { failure: problem.message.slice(-LONGEST_MESSAGE) };
    throw error;
  }
}

async function deploy(
  context: Context,
  entry: Entry,
  { signal, report }: DeployTiming,
): Promise<FunctionDescription> {
  const { functions, codeAndSecrets } = context;
  const { kind, object, program } = entry;
  const { key, uid, input } = declarationOf(entry, codeAndSecrets);
  const edition = editionFor(object.metadata.generation);
  const stored = await readFunction(context, entry);
  if (exists(stored) && !owns(object, stored)) throw nameTaken(key);
  const owner = { uid, generation: object.metadata.generation ?? 0 };
  const request = {
    key,
    signal,
    owner,
    author: authorOfSpec(object),
    timeoutMs: program.buildTimeoutSec * 1000,
    detaches: true,
    report,
  };

  // A build that an earlier process began for this very spec is finished rather than repeated.
  const attempt = attemptOf(stored);
  if (attempt?.settings.owner === uid && attempt.settings.edition === edition) await functions.retry(request);
  else if (attempt) await functions.cancelAttempt(key);

  const declared = await input();
  // The objects have no fields for these two, so what another door set stays.
  const { labels = {}, environment } = stored.live?.settings ?? {};
  const settings = { ...declared.settings, labels, environment };
  const number = "rollbackTo" in object.spec ? object.spec.rollbackTo : undefined;
  if (number) return functions.rollBack(request, { number, settings });
  const code = await declared.code();
  const description = await functions.deploy({ ...request, mode: "either", settings, code });
  if (code.hash === program.archive?.hash)
    await codeAndSecrets.discardUpload({ ...key, plural: kind.plural }, code);
  return description;
}

/** kubectl lets objects of two kinds have one name. A Function then has it before a Service, and that before a job. */
async function checkName(store: ObjectStore, { metadata }: ApiObject): Promise<void> {
  for (const kind of [SlessFunctions, SlessServices]) {
    const holder = await store.get(kind, metadata);
    if (holder?.metadata.uid === metadata.uid) return;
    if (holder?.metadata.deletionTimestamp)
      throw new Problem(
        "conflict",
        coded("resource_still_being_deleted", { kind: kind.kind, name: metadata.name }),
      );
    if (holder)
      throw new Problem(
        "already_exists",
        coded("name_of_other_resource", { kind: kind.kind, name: metadata.name }),
      );
  }
}

/** Removes the object's function, code and secrets. */
export async function withdraw(context: Context, entry: Entry): Promise<void> {
  const stored = await readFunction(context, entry);
  if (owns(entry.object, stored)) await context.functions.remove(stored.key, entry.object.metadata.uid);
  await context.codeAndSecrets.discardAll({ ...stored.key, plural: entry.kind.plural });
}
