// What the suite asks of a cluster, through kubectl alone.
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";

export interface ClusterAccess {
  /** Acts as an administrator, and answers with its output. */
  kubectl(...args: string[]): Promise<string>;
  /** An image with busybox's `sh`, `nc` and `httpd`. */
  busybox: string;
}

export const PATIENCE_MS = 240_000;
const WEB_PORT = 8080;

/** Pauses between tries, so as to leave the processor to what it waits for. */
export const patiently = <T>(attempt: () => Promise<T>, timeoutMs = PATIENCE_MS) =>
  eventually(() => Bun.sleep(300).then(attempt), timeoutMs);

export class Cluster {
  constructor(private readonly access: ClusterAccess) {}

  kubectl(...args: string[]) {
    return this.access.kubectl(...args);
  }

  async list(namespace: string, ...what: string[]) {
    return JSON.parse(await this.kubectl("get", ...what, "--namespace", namespace, "--output=json")).items;
  }

  async apply(object: object) {
    const folder = scratchDirectory({ "object.json": JSON.stringify(object) });
    await this.kubectl("apply", "--filename", join(folder, "object.json"));
  }

  /** Each `host:port` of these Services, or else of all in the namespace: their own, and their endpoints'. */
  async addressesOf(namespace: string, ...names: string[]): Promise<string[]> {
    const objects = await this.list(namespace, "services,endpointslices");
    return objects.flatMap(({ metadata, spec, endpoints, ports = spec?.ports }) => {
      const service = spec ? metadata.name : metadata.labels["kubernetes.io/service-name"];
      if (names.length > 0 && !names.includes(service)) return [];
      const ready = endpoints?.filter(({ conditions }) => conditions.ready !== false) ?? [];
      const hosts = spec ? [spec.clusterIP] : ready.flatMap(({ addresses }) => addresses);
      return hosts
        .filter((host) => host !== "None")
        .flatMap((host) => (ports ?? []).map(({ port }) => `${host}:${port}`));
    });
  }

  /** A pod that serves on `address`, and from which connections can be tried. */
  async startPod(namespace: string, name: string, labels: object = {}) {
    const spec = {
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      securityContext: { runAsNonRoot: true, runAsUser: 65532, seccompProfile: { type: "RuntimeDefault" } },
      containers: [
        {
          name: "web",
          image: this.access.busybox,
          command: ["httpd", "-f", "-p", String(WEB_PORT), "-h", "/tmp"],
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
        },
      ],
    };
    // A new namespace refuses pods until it has its service account.
    await patiently(() =>
      this.apply({ apiVersion: "v1", kind: "Pod", metadata: { namespace, name, labels }, spec }),
    );
    const pod = [`pod/${name}`, "--namespace", namespace];
    await this.kubectl("wait", ...pod, "--for=condition=Ready", `--timeout=${PATIENCE_MS}ms`);
    const host = await this.kubectl("get", ...pod, "--output=jsonpath={.status.podIP}");
    const script = `for it; do nc -w 2 "\${it%:*}" "\${it##*:}" -e true 2>/dev/null && echo "$it" & done; wait`;
    return {
      address: `${host}:${WEB_PORT}`,
      /** Those of the addresses that take a connection. */
      reaches: async (addresses: string[]) => {
        const open = (await this.kubectl("exec", ...pod, "--", "sh", "-c", script, "sh", ...addresses)).split(
          "\n",
        );
        return addresses.filter((address) => open.includes(address));
      },
      remove: () => this.kubectl("delete", ...pod, "--wait=false"),
    };
  }

  async createNamespace() {
    const name = `policy-test-${crypto.randomUUID().slice(0, 8)}`;
    await this.kubectl("create", "namespace", name);
    return { name, remove: () => this.kubectl("delete", "namespace", name, "--wait=false") };
  }
}
