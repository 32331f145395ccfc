import { readFileSync } from "node:fs";
import { kubectl, untilSuccess } from "./kubectl.ts";
import {
  API_SERVICE_ADDRESS,
  CERTIFICATE,
  DOMAIN,
  KUBECONFIG,
  NODE_ADDRESS,
  PRIVATE_KEY,
  SERVICE_RANGE,
  STATE,
} from "./layout.ts";
import { flags, run, startDaemon, writeConfig } from "./programs.ts";

const ETCD = "http://127.0.0.1:2379";
const TOKENS = `${STATE}/tokens.csv`;
const API_NAME = `kubernetes.default.svc.${DOMAIN}`;

/** One key and its self-signed certificate serve as authority, server identity and signer of tokens. */
async function createCertificate(): Promise<void> {
  const names = `IP:${NODE_ADDRESS},IP:${API_SERVICE_ADDRESS},DNS:kubernetes.default.svc,DNS:${API_NAME}`;
  await run([
    ...["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=sless-test"],
    ...["-addext", `subjectAltName=${names}`, "-keyout", PRIVATE_KEY, "-out", CERTIFICATE],
  ]);
}

function writeKubeconfig(token: string): void {
  const cluster = {
    server: `https://${NODE_ADDRESS}:6443`,
    "certificate-authority-data": readFileSync(CERTIFICATE, "base64"),
  };
  writeConfig(KUBECONFIG, {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "admin", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "admin" } }],
    "current-context": "test",
  });
}

export async function startStorage(): Promise<void> {
  startDaemon(
    "etcd",
    flags({
      "data-dir": `${STATE}/etcd`,
      "listen-client-urls": ETCD,
      "advertise-client-urls": ETCD,
      "unsafe-no-fsync": true,
    }),
  );
  const token = crypto.randomUUID();
  await createCertificate();
  writeKubeconfig(token);
  writeConfig(TOKENS, `${token},admin,admin,system:masters\n`);
}

/** Each start has an empty part of etcd. */
export async function startApiServer(): Promise<void> {
  startDaemon(
    "kube-apiserver",
    flags({
      "etcd-servers": ETCD,
      "etcd-prefix": `/${crypto.randomUUID()}`,
      "advertise-address": NODE_ADDRESS,
      "service-cluster-ip-range": SERVICE_RANGE,
      "tls-cert-file": CERTIFICATE,
      "tls-private-key-file": PRIVATE_KEY,
      "token-auth-file": TOKENS,
      "authorization-mode": "RBAC",
      "service-account-issuer": `https://${API_NAME}`,
      "service-account-key-file": CERTIFICATE,
      "service-account-signing-key-file": PRIVATE_KEY,
      "kubelet-client-certificate": CERTIFICATE,
      "kubelet-client-key": PRIVATE_KEY,
      "kubelet-preferred-address-types": "InternalIP",
    }),
  );
  await untilSuccess(() => kubectl("get", "--raw", "/readyz"));
}

/** Call this before `startControllers`: a quota on a kind that came later refuses writes for minutes. */
export async function installCrds(paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const files = paths.flatMap((path) => ["--filename", path]);
  await kubectl("apply", "--server-side", ...files);
  // A new CRD's conditions are null for a moment, and `kubectl wait` takes that for an error.
  await untilSuccess(() => kubectl("wait", "crds", "--all", "--for=condition=Established"));
}

/** Kubernetes' default is 50 seconds. */
export const NODE_GRACE_SEC = 20;

export function startControllers(nodes: number): void {
  // A lone node is never lost, so it keeps the default, which a busy machine cannot overrun.
  const grace = { "node-monitor-grace-period": `${NODE_GRACE_SEC}s`, "node-monitor-period": "1s" };
  const common = { kubeconfig: KUBECONFIG, "leader-elect": false, "secure-port": 0 };
  startDaemon("kube-scheduler", flags(common));
  startDaemon(
    "kube-controller-manager",
    flags({
      ...common,
      ...(nodes > 1 && grace),
      "root-ca-file": CERTIFICATE,
      "service-account-private-key-file": PRIVATE_KEY,
      "flex-volume-plugin-dir": `${STATE}/volume-plugins`,
    }),
  );
}
