// A change whose answer was lost may well have been made, so the server is asked how it ended.
import { t } from "#web/i18n/index.ts";
import { changesInDoubt } from "./connection.ts";
import type { ChangeOutcome } from "./types.ts";

const ATTEMPTS = 20;
const PAUSE_MS = 1000;

/** The server could not give a change's answer. The message says what is known. */
export class UnknownOutcome extends Error {}

export async function recoverAnswer(ask: () => Promise<ChangeOutcome>): Promise<Response> {
  changesInDoubt.set(changesInDoubt.get() + 1);
  try {
    return answerOf(await untilEnded(ask));
  } finally {
    changesInDoubt.set(changesInDoubt.get() - 1);
  }
}

async function untilEnded(ask: () => Promise<ChangeOutcome>): Promise<ChangeOutcome | undefined> {
  for (let failures = 0; failures < ATTEMPTS; ) {
    // Whatever keeps the question from an answer says nothing about the change.
    const outcome = await ask().catch(() => undefined);
    if (outcome && outcome.state !== "running") return outcome;
    if (!outcome) failures++;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
  return undefined;
}

function answerOf(outcome: ChangeOutcome | undefined): Response {
  if (outcome?.state === "answered") return new Response(outcome.body || null, { status: outcome.status });
  throw new UnknownOutcome(describe(outcome));
}

function describe(outcome: ChangeOutcome | undefined): string {
  if (outcome?.state === "unknown")
    return t("The connection was cut, and the server has no record of this change.");
  if (outcome?.state !== "audited")
    return t("The server cannot be reached, so it is not known whether this change was made.");
  return outcome.failure
    ? t("The connection was cut. The audit trail says that this change failed.")
    : t("The connection was cut. The audit trail says that this change was made.");
}
