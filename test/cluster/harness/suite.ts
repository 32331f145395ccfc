import { describe, test } from "bun:test";
import { unmetRequirements } from "./requirements.ts";

/** A suite that needs the test cluster. Outside of it the suite is skipped, or fails when CI=true. */
export function describeInCluster(title: string, body: () => void) {
  if (process.env.SLESS_TEST_KUBECONFIG) return describe(title, body);

  const advice = ["run it with `bun test/cluster/harness/run.ts -- bun test FILE`", ...unmetRequirements()];
  if (process.env.CI === "true") {
    return test(title, () => {
      throw new Error(advice.join("; "));
    });
  }
  console.warn(`Skipping "${title}": ${advice.join("; ")}`);
  return test.skip(title, () => {});
}
