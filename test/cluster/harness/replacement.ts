/** Swaps the cluster for an empty one, which is far quicker than booting another and publishing its images. */
import { readFileSync, rmSync } from "node:fs";
import { untilSuccess } from "./kubectl.ts";
import { STATE } from "./layout.ts";
import { run, stopDaemons, writeConfig } from "./programs.ts";

/** It is there while the cluster is ready. */
const PID_FILE = `${STATE}/boot.pid`;

/** For the process that has booted the cluster. */
export function onReplacement(start: () => Promise<void>): void {
  const announce = (): unknown => writeConfig(PID_FILE, String(process.pid));
  process.on("SIGHUP", async () => {
    await stopDaemons(
      ...["kubelet", "kube-proxy", "kube-router", "coredns"],
      ...["kube-scheduler", "kube-controller-manager", "kube-apiserver"],
    );
    // The old pods must not meet the new API server.
    const ctr = ["ctr", "--namespace=k8s.io", "tasks"];
    const tasks = (await run([...ctr, "list", "--quiet"])).split("\n").filter(Boolean);
    await Promise.allSettled(tasks.map((task) => run([...ctr, "kill", "--signal=KILL", task])));
    await start();
    announce();
  });
  announce();
}

/** For a test. The new cluster has the first node alone. Its images, the registry and the test's own servers stay. */
export async function replaceCluster(): Promise<void> {
  const pid = Number(readFileSync(PID_FILE, "utf8"));
  rmSync(PID_FILE);
  process.kill(pid, "SIGHUP");
  await untilSuccess(async () => readFileSync(PID_FILE));
}
