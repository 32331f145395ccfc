import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { MB } from "#support/bodies.ts";
import { isProblem } from "#support/problem.ts";
import { isFull } from "../form.ts";
import { damaged, stretched, stretches } from "./mutations.ts";
import { parsers } from "./parsers.ts";

/** Far more than reading a megabyte once takes, and far less than reading it again from each of its characters. */
const MOST_CPU_SECONDS = 10;

describe.each(Object.entries(parsers))(
  "the parser of %s",
  (_, { samples, read, longest = MB, traps = [] }) => {
    async function readOrRefuse(text: string) {
      try {
        await read(text);
      } catch (error) {
        if (!isProblem(error) || error.status >= 500) throw error;
      }
    }

    test.each(samples.map((sample, index) => [index + 1, sample]))("takes sample %d", (_, sample) =>
      read(sample),
    );

    test("reads damaged input soundly, or refuses it by name", () =>
      fc.assert(fc.asyncProperty(damaged(samples), readOrRefuse), { numRuns: isFull ? 10_000 : 300 }));

    test("is not held up by long repetitions", () =>
      fc.assert(
        fc.asyncProperty(stretches(samples), async (stretch) => {
          const before = process.cpuUsage();
          await readOrRefuse(stretched(stretch, longest));
          expect(process.cpuUsage(before).user / 1e6).toBeLessThan(MOST_CPU_SECONDS);
        }),
        { numRuns: isFull ? 100 : 6, endOnFailure: true, examples: traps.map((stretch) => [stretch]) },
      ));
  },
);
