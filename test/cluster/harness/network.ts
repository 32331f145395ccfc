import { writeFileSync } from "node:fs";
import { kubectl, untilSuccess } from "./kubectl.ts";
import {
  DOMAIN,
  FIRST_NODE,
  KUBECONFIG,
  NODE_ADDRESS,
  type Node,
  POD_RANGE,
  PUBLIC_ADDRESS,
  SERVICE_RANGE,
} from "./layout.ts";
import { flags, run, startDaemon } from "./programs.ts";

export async function ip(...commands: string[]): Promise<void> {
  await run(["ip", "-batch", "-"], `${commands.join("\n")}\n`);
}

/** There is no default route and no link to the host, so nothing can leave. */
export async function createNetwork(node: Node): Promise<void> {
  await run(["busybox", "hostname", node.name]);
  // A bridge holds the node's address, since not every kernel has dummy interfaces.
  await ip(
    "link set lo up",
    `link add node address ${node.hardwareAddress} type bridge`,
    `address add ${node.address}/24 dev node`,
    "link set node up",
    `route add ${SERVICE_RANGE} dev node src ${node.address}`,
    node === FIRST_NODE
      ? `address add ${PUBLIC_ADDRESS}/32 dev node`
      : `route add ${PUBLIC_ADDRESS} via ${NODE_ADDRESS}`,
  );
  writeFileSync("/proc/sys/net/ipv4/ip_forward", "1");
  writeFileSync("/etc/hosts", `127.0.0.1 localhost\n${node.address} ${node.name}\n`);
  writeFileSync("/etc/resolv.conf", `nameserver ${NODE_ADDRESS}\nsearch svc.${DOMAIN}\n`);
}

/** The neighbour is permanent, or a failed ARP request would tell callers at once that the node is gone. */
export function routeTo({ address, hardwareAddress, podRange }: Node): Promise<void> {
  return ip(
    `neighbour add ${address} lladdr ${hardwareAddress} dev node nud permanent`,
    `route add ${podRange} via ${address}`,
  );
}

/** Makes Services answer, for pods and for tests alike. */
export function startServiceProxy(): void {
  startDaemon(
    "kube-proxy",
    flags({
      kubeconfig: KUBECONFIG,
      "cluster-cidr": POD_RANGE,
      // Raising these takes a capability that sandboxes lack, or would change the host.
      "oom-score-adj": 0,
      "conntrack-max-per-core": 0,
    }),
  );
}

/** Enforces NetworkPolicies on this node. kube-router rejects, so a blocked connection is mostly refused. */
export async function startFirewall({ name }: Node): Promise<void> {
  // kube-router ends if its node has no address yet.
  await untilSuccess(() => kubectl("wait", `node/${name}`, "--for=jsonpath={.status.addresses[0].address}"));
  startDaemon(
    "kube-router",
    flags({
      kubeconfig: KUBECONFIG,
      "hostname-override": name,
      "service-cluster-ip-range": SERVICE_RANGE,
      "run-firewall": true,
      "run-router": false,
      "run-service-proxy": false,
      "enable-cni": false,
      // This one would ask a cloud's metadata service.
      "disable-source-dest-check": false,
    }),
  );
  await untilSuccess(() => run(["iptables", "--wait", "--list-rules", "KUBE-ROUTER-FORWARD"]));
}
