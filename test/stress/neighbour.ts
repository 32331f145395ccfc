import { expect } from "bun:test";
import type { Subject } from "./subject.ts";

/** Does the work while these functions are called over and over, and expects each call to get that version. */
export async function whileAnswering(subjects: Subject[], version: number, work: () => Promise<void>) {
  const answers = new Set<unknown>();
  let calls = 0;
  let isOver = false;
  const calling = subjects.map(async (subject) => {
    for (; !isOver; calls++) {
      answers.add(await subject.answering().catch(String));
      await Bun.sleep(20);
    }
  });
  try {
    await work();
  } finally {
    isOver = true;
    await Promise.all(calling);
  }
  expect([...answers]).toEqual([version]);
  return calls;
}
