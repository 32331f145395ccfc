import { execApiVersions } from "#store/kubernetes/exec-plugin.ts";
import {
  type ClusterConnection,
  type ClusterSettings,
  connectToCluster,
} from "#store/kubernetes/kubeconfig.ts";
import * as tf from "#terraform-plugin/index.ts";

export const clusterAttributes = {
  kubeconfig_path: tf.string(
    "The path of a kubeconfig. Several paths, separated by `:`, are merged as kubectl merges them. By default the provider tries `KUBECONFIG`, then the pod's service account, then `~/.kube/config`.",
  ),
  kube_context: tf.string(
    "The kubeconfig context to use. The default is `KUBE_CONTEXT`, or else the current context.",
  ),
  host: tf.string("The address of the Kubernetes API server. With it, no kubeconfig is read."),
  cluster_ca_certificate: tf.string("The PEM certificate of the CA that signed the certificate of `host`."),
  insecure: tf.bool("Whether to accept any certificate from `host`."),
  client_certificate: tf.string("A PEM certificate to sign in to `host` with."),
  client_key: tf.string("The PEM key of `client_certificate`.", { sensitive: true }),
  exec: tf.block("A program that prints credentials for `host`. It is run again when they expire.", {
    api_version: tf.choice("The version of ExecCredential that it prints.", execApiVersions, {
      required: true,
    }),
    command: tf.string("The program.", { required: true }),
    args: tf.list("Its arguments.", tf.element.string()),
    env: tf.map("Environment variables to add to the provider's own.", tf.element.string(), {
      sensitive: true,
    }),
  }),
};

type PlannedCluster = tf.Planned<typeof clusterAttributes> & { token?: string | null | tf.Unknown };
type ClusterConfig = tf.State<typeof clusterAttributes> & { token: string | null };
type Setting = keyof PlannedCluster;

const ofKubeconfig = ["kubeconfig_path", "kube_context"] as const;
const ofHost = ["cluster_ca_certificate", "insecure", "client_certificate", "client_key", "exec"] as const;

/** Whether the configuration itself names a cluster, whatever the environment says. */
export function namesCluster(config: PlannedCluster): boolean {
  return [...ofKubeconfig, "host" as const, ...ofHost].some((name) => Boolean(config[name]));
}

/** A value that is not known yet may turn out either way, so it is judged later. */
export function validateCluster(config: PlannedCluster, report: tf.Report): void {
  const isSet = (name: Setting): boolean => config[name] !== tf.UNKNOWN && Boolean(config[name]);
  const needs = (name: Setting, other: Setting): void => {
    if (isSet(name) && !config[other]) report.error(`${other} is missing`, `${name} needs ${other}.`, name);
  };
  const excludes = (name: Setting, other: Setting): void => {
    if (isSet(name) && isSet(other)) {
      report.error("Conflicting settings", `Set ${name} or ${other}, not both.`, name);
    }
  };

  for (const name of ofKubeconfig) excludes(name, "host");
  for (const name of ofHost) needs(name, "host");
  needs("client_certificate", "client_key");
  needs("client_key", "client_certificate");
  excludes("insecure", "cluster_ca_certificate");
  excludes("exec", "client_certificate");
  excludes("exec", "token");
}

export async function connectCluster(
  config: ClusterConfig,
  context: tf.CallContext,
): Promise<ClusterConnection> {
  const { host, token, exec } = config;
  // Going on would reach whichever cluster the kubeconfig names, as somebody else.
  if (token && !host) {
    throw new tf.DiagnosticError(
      "The token has no address",
      "Set endpoint for a platform, or host for a cluster. A kubeconfig brings its own credentials.",
      "token",
    );
  }
  if (host?.startsWith("http:") && (token || exec || config.client_key)) {
    context.warn("The credentials are not used", "They are sent only to an https address.", "host");
  }
  return connectToCluster(settingsOf(config), { onSecret: context.conceal });
}

function settingsOf({ host, token, exec, ...config }: ClusterConfig): ClusterSettings {
  return {
    kubeconfigPath: config.kubeconfig_path ?? undefined,
    context: config.kube_context ?? process.env.KUBE_CONTEXT,
    host: host ?? undefined,
    caCertificate: config.cluster_ca_certificate ?? undefined,
    insecure: config.insecure ?? undefined,
    token: token ?? undefined,
    clientCertificate: config.client_certificate ?? undefined,
    clientKey: config.client_key ?? undefined,
    exec: exec
      ? {
          apiVersion: exec.api_version,
          command: exec.command,
          args: exec.args ?? [],
          env: Object.entries(exec.env ?? {}).map(([name, value]) => ({ name, value })),
        }
      : undefined,
  };
}
