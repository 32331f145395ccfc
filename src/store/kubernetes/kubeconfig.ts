import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { Problem } from "#support/problem.ts";
import type { Access, AccessContext, Environment, ExecPlugin } from "./access.ts";
import type { Connection } from "./client.ts";
import { connectionTo } from "./connection.ts";
import { type Kubeconfig, readKubeconfig } from "./kubeconfig-file.ts";

/** With neither `host` nor a path: `KUBECONFIG`, else the pod's service account, else `~/.kube/config`. */
export interface ClusterSettings {
  /** One file, or several separated as in `KUBECONFIG`. */
  kubeconfigPath?: string;
  context?: string;
  /** With this, no kubeconfig is read, and the settings below apply. Certificates and keys are PEM. */
  host?: string;
  caCertificate?: string;
  insecure?: boolean;
  token?: string;
  clientCertificate?: string;
  clientKey?: string;
  exec?: ExecPlugin;
}

interface ConnectOptions extends Partial<AccessContext> {
  serviceAccountDirectory?: string;
}

export interface ClusterConnection {
  connection: Connection;
  /** The namespace of the context, or of the pod. */
  namespace?: string;
}

const SERVICE_ACCOUNT_DIRECTORY = "/var/run/secrets/kubernetes.io/serviceaccount";

/** Reads files only: nothing is sent, and no plugin is run, before the first request. */
export async function connectToCluster(
  settings: ClusterSettings,
  options: ConnectOptions = {},
): Promise<ClusterConnection> {
  const { environment = process.env, onSecret = (): void => {} } = options;
  const access = await findAccess(settings, environment, options.serviceAccountDirectory);
  return { connection: await connectionTo(access, { environment, onSecret }), namespace: access.namespace };
}

/** An explicit setting has no fallback, so that a mistake never selects another cluster. */
async function findAccess(
  settings: ClusterSettings,
  environment: Environment,
  serviceAccount = SERVICE_ACCOUNT_DIRECTORY,
): Promise<Access> {
  if (settings.host) return givenAccess(settings);
  const home = environment.HOME || homedir();
  const named = settings.kubeconfigPath || environment.KUBECONFIG;
  if (named) return mergedAccess(pathsIn(named, home), settings.context);

  const pod = settings.context ? undefined : await podAccess(environment, serviceAccount);
  if (pod) return pod;
  const usual = join(home, ".kube", "config");
  if (existsSync(usual)) return mergedAccess([usual], settings.context);
  const notInPod = settings.context
    ? `the context "${settings.context}" needs a kubeconfig`
    : "this is not a pod with a service account";
  throw new Problem(
    "invalid",
    `No cluster was found: KUBECONFIG is not set, ${notInPod}, and ${usual} does not exist. If you meant to use \`sless up\`, source the env file that it printed.`,
  );
}

function givenAccess(settings: ClusterSettings): Access {
  return {
    cluster: {
      server: settings.host,
      "certificate-authority-data": settings.caCertificate,
      "insecure-skip-tls-verify": settings.insecure,
    },
    user: {
      token: settings.token,
      "client-certificate-data": settings.clientCertificate,
      "client-key-data": settings.clientKey,
      exec: settings.exec,
    },
  };
}

async function podAccess(environment: Environment, directory: string): Promise<Access | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = environment;
  const tokenFile = join(directory, "token");
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  const namespace = await readFile(join(directory, "namespace"), "utf8").catch(() => "");
  return {
    cluster: {
      server: `https://${host.includes(":") ? `[${host}]` : host}:${port}`,
      "certificate-authority": join(directory, "ca.crt"),
    },
    user: { tokenFile },
    namespace: namespace.trim() || undefined,
  };
}

function pathsIn(list: string, home: string): string[] {
  const paths = list.split(delimiter).filter(Boolean);
  return paths.map((path) => resolve(path.replace(/^~(?=$|[\\/])/, () => home)));
}

/** As in kubectl, missing files are skipped, and the first file to define a name supplies its whole entry. */
async function mergedAccess(paths: string[], contextName: string | undefined): Promise<Access> {
  const read = await Promise.all(paths.map(readKubeconfig));
  const files = read.filter((file) => file !== undefined);
  const unusable = (reason: string): Problem => {
    const lookedAt = paths.map((path, index) => (read[index] ? path : `${path} (does not exist)`));
    return new Problem("invalid", `${reason}. Looked at: ${lookedAt.join(", ")}.`);
  };
  const entry = <T>(what: string, name: string, within: (file: Kubeconfig) => Map<string, T>): T => {
    const found = files.map((file) => within(file).get(name)).find(Boolean);
    if (found) return found;
    const others = [...new Set(files.flatMap((file) => [...within(file).keys()]))];
    throw unusable(`The kubeconfig has no ${what} "${name}" (it has ${others.join(", ") || "none"})`);
  };

  if (files.length === 0) throw unusable("No kubeconfig was found");
  const name = contextName || files.find((file) => file.currentContext)?.currentContext;
  if (!name) throw unusable("The kubeconfig has no current-context, and no context was named");
  const context = entry("context", name, (file) => file.contexts);
  const cluster = entry("cluster", context.cluster ?? "", (file) => file.clusters);
  if (!cluster.server) throw unusable(`The kubeconfig's cluster "${context.cluster}" has no server`);
  const user = context.user ? entry("user", context.user, (file) => file.users) : {};
  return { cluster, user, namespace: context.namespace || undefined };
}
