/** Runs inside the second node's namespaces, until the node is lost or the cluster ends. */
import { networkInterfaces } from "node:os";
import { FIRST_NODE, SECOND_NODE } from "./layout.ts";
import { createNetwork, ip, routeTo, startFirewall, startServiceProxy } from "./network.ts";
import { startContainerd, startKubelet } from "./node.ts";
import { FIRST_NODE_NETWORK, LINK } from "./second-node.ts";

if (networkInterfaces().lo) throw new Error("Start the second node with run.ts --nodes 2.");

const enforcePolicies = process.argv[2] === "true";

await createNetwork(SECOND_NODE);
await ip(`link add uplink up master node type veth peer name ${LINK} netns ${FIRST_NODE_NETWORK}`);
await routeTo(FIRST_NODE);
startContainerd(SECOND_NODE);
startKubelet(SECOND_NODE);
startServiceProxy();
if (enforcePolicies) await startFirewall(SECOND_NODE);
