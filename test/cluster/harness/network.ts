import { writeFileSync } from "node:fs";
import { DOMAIN, KUBECONFIG, NODE_ADDRESS, NODE_NAME, POD_RANGE, SERVICE_RANGE, STATE } from "./layout.ts";
import { flags, run, startDaemon, writeConfig } from "./programs.ts";

/** There is no default route and no link to the host, so nothing can leave. */
export async function createNetwork(): Promise<void> {
  await run(["busybox", "hostname", NODE_NAME]);
  // A bridge holds the node's address, since not every kernel has dummy interfaces.
  const steps = [
    "link set lo up",
    "link add node type bridge",
    `address add ${NODE_ADDRESS}/32 dev node`,
    "link set node up",
    `route add ${SERVICE_RANGE} dev node src ${NODE_ADDRESS}`,
  ];
  await run(["ip", "-batch", "-"], `${steps.join("\n")}\n`);
  writeFileSync("/etc/hosts", `127.0.0.1 localhost\n${NODE_ADDRESS} ${NODE_NAME}\n`);
  writeFileSync("/etc/resolv.conf", `nameserver ${NODE_ADDRESS}\nsearch svc.${DOMAIN}\n`);
}

/** Makes Services answer, by address and by name, for pods and for tests alike. */
export function startServiceNetwork(): void {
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
  const corefile = `${DOMAIN} {
    bind ${NODE_ADDRESS}
    kubernetes {
      kubeconfig ${KUBECONFIG}
    }
  }`;
  startDaemon("coredns", ["-conf", writeConfig(`${STATE}/Corefile`, corefile)]);
}
