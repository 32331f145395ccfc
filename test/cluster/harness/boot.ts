/** Runs inside the cluster's namespaces. Nothing is stopped here: it all ends with this process. */
import { mkdirSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { installCrds, startApiServer, startControllers, startStorage } from "./control-plane.ts";
import { startDns } from "./dns.ts";
import { readInvocation } from "./invocation.ts";
import { FIRST_NODE, KUBECONFIG, REGISTRY, SECOND_NODE, STATE } from "./layout.ts";
import { createNetwork, startFirewall, startServiceProxy } from "./network.ts";
import { startContainerd, startKubelet, startRegistry, waitUntilPodsCanRun } from "./node.ts";
import { onReplacement } from "./replacement.ts";
import { startSecondNode } from "./second-node.ts";

// The first step already rewrites /etc/hosts.
if (networkInterfaces().lo) throw new Error("Start the cluster with run.ts, which keeps it off the host.");

const { crds, nodes, enforcePolicies, command } = readInvocation(process.argv.slice(2));

async function startKubernetes(nodeCount: number): Promise<void> {
  startKubelet(FIRST_NODE);
  startServiceProxy();
  await installCrds(crds);
  startControllers(nodeCount);
  await Promise.all([
    waitUntilPodsCanRun([FIRST_NODE, SECOND_NODE].slice(0, nodeCount)),
    startDns({ inPod: enforcePolicies }),
    enforcePolicies && startFirewall(FIRST_NODE),
  ]);
}

mkdirSync(STATE);
await createNetwork(FIRST_NODE);
await Promise.all([startContainerd(FIRST_NODE), startStorage().then(startApiServer), startRegistry()]);
if (nodes > 1) await startSecondNode(enforcePolicies);
await startKubernetes(nodes);
onReplacement(() => startApiServer().then(() => startKubernetes(1)));

const child = Bun.spawn(command, {
  stdio: ["inherit", "inherit", "inherit"],
  env: {
    ...process.env,
    SLESS_TEST_KUBECONFIG: KUBECONFIG,
    SLESS_TEST_REGISTRY: REGISTRY,
    SLESS_TEST_NODES: String(nodes),
    SLESS_TEST_ENFORCES_POLICIES: String(enforcePolicies),
    KUBECONFIG,
    KUBECACHEDIR: `${STATE}/.kube/cache`,
  },
});
process.exit(await child.exited);
