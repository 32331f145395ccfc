/** Runs inside the cluster's namespaces. Nothing is stopped here: it all ends with this process. */
import { mkdirSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { installCrds, startApiServer, startControllers } from "./control-plane.ts";
import { readInvocation } from "./invocation.ts";
import { KUBECONFIG, REGISTRY, STATE } from "./layout.ts";
import { createNetwork, startServiceNetwork } from "./network.ts";
import { startContainerd, startKubelet, startRegistry, waitUntilPodsCanRun } from "./node.ts";

// The first step already rewrites /etc/hosts.
if (networkInterfaces().lo) throw new Error("Start the cluster with run.ts, which keeps it off the host.");

const { crds, command } = readInvocation(process.argv.slice(2));

mkdirSync(STATE);
await createNetwork();
startContainerd();
await Promise.all([startApiServer(), startRegistry()]);
startKubelet();
startServiceNetwork();
await installCrds(crds);
startControllers();
await waitUntilPodsCanRun();

const child = Bun.spawn(command, {
  stdio: ["inherit", "inherit", "inherit"],
  env: {
    ...process.env,
    SLESS_TEST_KUBECONFIG: KUBECONFIG,
    SLESS_TEST_REGISTRY: REGISTRY,
    KUBECONFIG,
    KUBECACHEDIR: `${STATE}/.kube/cache`,
  },
});
process.exit(await child.exited);
