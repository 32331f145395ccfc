/** Every cluster has a network, /run and /var/lib of its own, so these are the same in all of them. */

export const NODE_NAME = "sless-node";

/** Pods can reach a test's own servers at this address. */
export const NODE_ADDRESS = "10.200.0.1";
/** The same machine at a documentation address, which tenants' network policies count as the internet. */
export const PUBLIC_ADDRESS = "203.0.113.1";
export const POD_RANGE = "10.244.0.0/16";
export const SERVICE_RANGE = "10.96.0.0/16";
export const API_SERVICE_ADDRESS = "10.96.0.1";
export const DNS_SERVICE_ADDRESS = "10.96.0.10";
export const DOMAIN = "cluster.local";
export const REGISTRY = `${NODE_ADDRESS}:5000`;

export interface Node {
  name: string;
  address: string;
  hardwareAddress: string;
  podRange: string;
}

/** The control plane, the registry and the tests run on this node. */
export const FIRST_NODE: Node = {
  name: NODE_NAME,
  address: NODE_ADDRESS,
  hardwareAddress: "02:00:00:00:00:01",
  podRange: "10.244.0.0/24",
};

export const SECOND_NODE: Node = {
  name: "sless-node-2",
  address: "10.200.0.2",
  hardwareAddress: "02:00:00:00:00:02",
  podRange: "10.244.1.0/24",
};

/** Both nodes see this folder. */
export const STATE = "/var/lib/cluster";
export const LOGS = "/var/log/cluster";
export const KUBECONFIG = `${STATE}/kubeconfig`;
export const CERTIFICATE = `${STATE}/certificate.pem`;
export const PRIVATE_KEY = `${STATE}/key.pem`;
export const MIRRORS = `${STATE}/mirrors`;

/** Each node has its own. */
export const NODE_STATE = "/var/lib/node";

export const CNI_PLUGINS = "/usr/lib/cni";
