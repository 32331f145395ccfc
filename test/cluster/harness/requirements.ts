import { existsSync } from "node:fs";
import { join } from "node:path";
import { CNI_PLUGINS } from "./layout.ts";

/** For each installer, the package that holds each program. */
const packages: Record<string, Record<string, string>> = {
  "apt-get install": {
    busybox: "busybox-static",
    conntrack: "conntrack",
    containerd: "containerd",
    "docker-registry": "docker-registry",
    ip: "iproute2",
    iptables: "iptables",
    openssl: "openssl",
    runc: "runc",
    setpriv: "util-linux",
    [join(CNI_PLUGINS, "bridge")]: "containernetworking-plugins",
  },
  "micromamba install -c conda-forge": {
    coredns: "coredns",
    crane: "crane",
    etcd: "etcd",
    "kube-apiserver": "kubernetes-server",
    kubectl: "kubernetes-client",
    kubelet: "kubernetes-node",
  },
};

/** What keeps this machine from running the cluster, each with its remedy. */
export function unmetRequirements(): string[] {
  const unmet = Object.entries(packages).flatMap(([installer, packageOf]) => {
    const missing = Object.keys(packageOf).filter((program) => !Bun.which(program));
    const remedy = [installer, ...missing.map((program) => packageOf[program])].join(" ");
    return missing.length > 0 ? [`PATH lacks ${missing.join(", ")} (${remedy})`] : [];
  });
  if (process.getuid?.() !== 0) unmet.push("the test cluster needs root (sudo)");
  if (!existsSync("/sys/fs/cgroup/memory/tasks"))
    unmet.push("the test cluster needs Linux with cgroup v1 (boot with systemd.unified_cgroup_hierarchy=0)");
  return unmet;
}

/** What else `--enforce-policies` lacks. */
export function unmetForPolicies(): string[] {
  const remedies = {
    "kube-router": "see github.com/cloudnativelabs/kube-router/releases",
    ipset: "apt-get install ipset",
  };
  return Object.entries(remedies)
    .filter(([program]) => !Bun.which(program))
    .map(([program, remedy]) => `PATH lacks ${program} (${remedy})`);
}
