import { createHash } from "node:crypto";

/** `npm run stress` runs the full form, and `npm test` the quick one. */
export const isFull = process.env.STRESS === "full";

const seed = process.env.SEED ?? "1";

/** Numbers from 0 up to 1. Each actor has its own, so its choices do not depend on who ran first. */
export function diceOf(actor: string) {
  let throws = 0;
  return () => createHash("sha256").update(`${seed} ${actor} ${throws++}`).digest().readUInt32BE() / 2 ** 32;
}

/** The full form says what it saw. */
export function report(title: string, figures: object) {
  if (isFull) console.log(`${title}, seed ${seed}: ${JSON.stringify(figures)}`);
}
