import { publishImage } from "./images.ts";
import { apply, untilSuccess, waitForRollout } from "./kubectl.ts";
import { DNS_SERVICE_ADDRESS, DOMAIN, KUBECONFIG, NODE_ADDRESS, NODE_NAME, STATE } from "./layout.ts";
import { run, startDaemon, writeConfig } from "./programs.ts";

const IMAGE = "sless.test/coredns:1";
const namespace = "kube-system";
const labels = { "k8s-app": "kube-dns" };
const ports = [
  { name: "dns", port: 53, protocol: "UDP" },
  { name: "dns-tcp", port: 53, protocol: "TCP" },
];

/**
 * Tests ask a CoreDNS on the first node, and pods ask the Service kube-dns. That leads to the same process,
 * which saves making an image, or with `inPod` to a pod that a NetworkPolicy can select.
 */
export async function startDns({ inPod }: { inPod: boolean }): Promise<void> {
  const corefile = `${DOMAIN} {
    bind ${NODE_ADDRESS}
    kubernetes {
      kubeconfig ${KUBECONFIG}
    }
  }`;
  startDaemon("coredns", ["-conf", writeConfig(`${STATE}/Corefile`, corefile)]);
  const service = {
    apiVersion: "v1",
    kind: "Service",
    metadata: { namespace, name: "kube-dns", labels },
    spec: { clusterIP: DNS_SERVICE_ADDRESS, ports, ...(inPod && { selector: labels }) },
  };
  // The API server makes kube-system and its range of Service addresses a moment after it is ready.
  await untilSuccess(() => apply(service));
  await (inPod ? startPod() : apply(nodeEndpoints));
  await untilSuccess(() =>
    run(["busybox", "nslookup", "-type=a", `kubernetes.default.svc.${DOMAIN}`, DNS_SERVICE_ADDRESS]),
  );
}

const nodeEndpoints = {
  apiVersion: "discovery.k8s.io/v1",
  kind: "EndpointSlice",
  metadata: { namespace, name: "kube-dns", labels: { "kubernetes.io/service-name": "kube-dns" } },
  addressType: "IPv4",
  endpoints: [{ addresses: [NODE_ADDRESS], conditions: { ready: true } }],
  ports,
};

async function startPod(): Promise<void> {
  await publishImage(IMAGE, {
    // CoreDNS needs the system's loader without saying so to ldd. Any other program brings that.
    executables: { "/usr/bin/coredns": Bun.which("coredns"), "/usr/bin/true": Bun.which("true") },
    files: { "/Corefile": writeConfig(`${STATE}/Corefile.pod`, `${DOMAIN} {\n  kubernetes\n  ready\n}\n`) },
    entrypoint: ["coredns", "-conf", "/Corefile"],
  });
  const rbac = "rbac.authorization.k8s.io";
  const name = "coredns";
  const verbs = ["list", "watch"];
  const container = {
    name,
    image: IMAGE,
    ports: ports.map(({ port, ...rest }) => ({ ...rest, containerPort: port })),
    readinessProbe: { httpGet: { path: "/ready", port: 8181 }, periodSeconds: 2, timeoutSeconds: 10 },
  };
  await apply(
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { namespace, name } },
    {
      apiVersion: `${rbac}/v1`,
      kind: "ClusterRole",
      metadata: { name },
      rules: [
        { apiGroups: [""], resources: ["services", "namespaces"], verbs },
        { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs },
      ],
    },
    {
      apiVersion: `${rbac}/v1`,
      kind: "ClusterRoleBinding",
      metadata: { name },
      roleRef: { apiGroup: rbac, kind: "ClusterRole", name },
      subjects: [{ kind: "ServiceAccount", namespace, name }],
    },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { namespace, name, labels },
      spec: {
        selector: { matchLabels: labels },
        template: {
          metadata: { labels },
          spec: {
            serviceAccountName: name,
            nodeSelector: { "kubernetes.io/hostname": NODE_NAME },
            dnsPolicy: "Default",
            containers: [container],
          },
        },
      },
    },
  );
  await waitForRollout(`deployment/${name}`, namespace);
}
