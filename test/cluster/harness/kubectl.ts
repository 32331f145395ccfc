import { eventually } from "#test/eventually.ts";
import { KUBECONFIG } from "./layout.ts";
import { run } from "./programs.ts";

export const PATIENCE_MS = 120_000;

export function kubectl(...args: string[]): Promise<string> {
  return run(["kubectl", "--kubeconfig", KUBECONFIG, ...args]);
}

export async function apply(...items: object[]): Promise<void> {
  const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await run(["kubectl", "--kubeconfig", KUBECONFIG, "apply", "--server-side", "--filename", "-"], list);
}

/** Repeats a command until it succeeds, pausing so as to leave the processor to what it waits for. */
export async function untilSuccess(command: () => Promise<unknown>): Promise<void> {
  await eventually(() => Bun.sleep(300).then(command), PATIENCE_MS);
}

/** Waits for a workload such as `deployment/web`. If it never gets there, the error says what its pods did. */
export async function waitForRollout(workload: string, namespace = "default"): Promise<void> {
  try {
    await kubectl("rollout", "status", workload, "--namespace", namespace, `--timeout=${PATIENCE_MS}ms`);
  } catch (cause) {
    const seen = await kubectl("get", "pods,events", "--namespace", namespace);
    throw new Error(`${workload} did not roll out in ${namespace}:\n${seen}`, { cause });
  }
}
