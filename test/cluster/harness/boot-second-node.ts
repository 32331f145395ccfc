/** Runs inside the second node's namespaces, until the node is lost or the cluster ends. */
import { globSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { FIRST_NODE, SECOND_NODE } from "./layout.ts";
import { createNetwork, ip, routeTo, startFirewall, startServiceProxy } from "./network.ts";
import { startContainerd, startKubelet } from "./node.ts";
import { FIRST_NODE_NETWORK, LINK } from "./second-node.ts";

if (networkInterfaces().lo) throw new Error("Start the second node with run.ts --nodes 2.");

const enforcePolicies = process.argv[2] === "true";

// By default this whole node would get as much processor time as one thread of the first.
for (const shares of globSync("/sys/fs/cgroup/*/cpu.shares")) writeFileSync(shares, "4096");

await createNetwork(SECOND_NODE);
await ip(`link add uplink up master node type veth peer name ${LINK} netns ${FIRST_NODE_NETWORK}`);
await routeTo(FIRST_NODE);
await startContainerd(SECOND_NODE);
startKubelet(SECOND_NODE);
startServiceProxy();
if (enforcePolicies) await startFirewall(SECOND_NODE);
