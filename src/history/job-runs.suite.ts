import { expect, test } from "bun:test";
import type { History } from "./history.ts";
import { KEPT_RUNS } from "./job-runs.ts";

export function jobRunsSuite(open: () => Promise<History>) {
  test("a job keeps its latest runs, each once, until it or its tenant is forgotten", async () => {
    const history = await open();
    const { jobRuns } = history;
    const [job, other] = ["a", "b"].map((uid) => ({ namespace: "ann", uid }));
    // A run id may be a time in milliseconds.
    const runOf = (index: number) => ({
      runId: 2 ** 41 + index,
      function: "f",
      outcome: { succeeded: false, message: "\0" },
    });
    for (let index = 0; index <= KEPT_RUNS; index++) await jobRuns.add(job, runOf(index));
    await jobRuns.add(job, { ...runOf(KEPT_RUNS), function: "again" });
    await jobRuns.add(other, runOf(0));
    await history.prune();
    const runs = await jobRuns.list(job);
    expect([runs.length, runs[0], runs.at(-1)]).toEqual([KEPT_RUNS, runOf(KEPT_RUNS), runOf(1)]);

    await jobRuns.forget(job);
    expect([await jobRuns.list(job), await jobRuns.list(other)]).toEqual([[], [runOf(0)]]);
    await history.forget("ann");
    expect(await jobRuns.list(other)).toEqual([]);
  });
}
