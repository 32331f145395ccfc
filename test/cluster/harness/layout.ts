/** Every cluster has a network, /run and /var/lib of its own, so these are the same in all of them. */

export const NODE_NAME = "sless-node";

/** Pods can reach a test's own servers at this address. */
export const NODE_ADDRESS = "10.200.0.1";
export const POD_RANGE = "10.244.0.0/24";
export const SERVICE_RANGE = "10.96.0.0/16";
export const API_SERVICE_ADDRESS = "10.96.0.1";
export const DOMAIN = "cluster.local";
export const REGISTRY = `${NODE_ADDRESS}:5000`;

export const STATE = "/var/lib/cluster";
export const LOGS = "/var/log/cluster";
export const KUBECONFIG = `${STATE}/kubeconfig`;
export const CERTIFICATE = `${STATE}/certificate.pem`;
export const PRIVATE_KEY = `${STATE}/key.pem`;
export const MIRRORS = `${STATE}/mirrors`;

export const CNI_PLUGINS = "/usr/lib/cni";
