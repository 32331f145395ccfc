import { publishImage } from "./images.ts";
import { kubectl, untilSuccess } from "./kubectl.ts";
import {
  CERTIFICATE,
  CNI_PLUGINS,
  DNS_SERVICE_ADDRESS,
  DOMAIN,
  KUBECONFIG,
  MIRRORS,
  NODE_STATE,
  type Node,
  REGISTRY,
  STATE,
} from "./layout.ts";
import { flags, run, startDaemon, writeConfig } from "./programs.ts";

const PAUSE_IMAGE = "sless.test/pause:1";

export async function startRegistry(): Promise<void> {
  const config = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: `${STATE}/registry` }, delete: { enabled: true } },
    http: { addr: REGISTRY },
  };
  startDaemon("docker-registry", ["serve", writeConfig(`${STATE}/registry.yaml`, config)]);
  await untilSuccess(() => fetch(`http://${REGISTRY}/v2/`));
  await publishImage(PAUSE_IMAGE, { entrypoint: ["sleep", "inf"] });
}

/** The kubelet ends if it does not find containerd ready. */
export async function startContainerd({ podRange }: Node): Promise<void> {
  const ipam = { type: "host-local", subnet: podRange };
  writeConfig(`${NODE_STATE}/cni/pods.conflist`, {
    cniVersion: "1.0.0",
    name: "pods",
    plugins: [{ type: "bridge", bridge: "pods", isDefaultGateway: true, hairpinMode: true, ipam }],
  });
  const config = `
    version = 2
    # This one would create a folder in the host's /opt.
    disabled_plugins = ["io.containerd.internal.v1.opt"]

    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "${PAUSE_IMAGE}"
    restrict_oom_score_adj = true
    disable_apparmor = true
    cni = { bin_dir = "${CNI_PLUGINS}", conf_dir = "${NODE_STATE}/cni" }
    registry = { config_path = "${MIRRORS}" }
  `;
  startDaemon("containerd", ["--config", writeConfig(`${NODE_STATE}/containerd.toml`, config)]);
  await untilSuccess(() => run(["ctr", "version"]));
}

export function startKubelet({ address }: Node): void {
  const config = writeConfig(`${NODE_STATE}/kubelet.yaml`, {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    authentication: { x509: { clientCAFile: CERTIFICATE } },
    authorization: { mode: "AlwaysAllow" },
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
    cgroupDriver: "cgroupfs",
    failCgroupV1: false,
    failSwapOn: false,
    oomScoreAdj: 0,
    // The kubelet reports four times in this period, which must be well within the controllers' grace.
    nodeLeaseDurationSeconds: 10,
    clusterDNS: [DNS_SERVICE_ADDRESS],
    clusterDomain: DOMAIN,
    resolvConf: "",
    volumePluginDir: `${NODE_STATE}/volume-plugins`,
    // How full the host's disk is must not decide a test.
    evictionHard: { "nodefs.available": "0%", "imagefs.available": "0%" },
    imageGCHighThresholdPercent: 100,
  });
  startDaemon("kubelet", flags({ config, kubeconfig: KUBECONFIG, "node-ip": address }));
}

export async function waitUntilPodsCanRun(nodes: Node[]): Promise<void> {
  const names = nodes.map(({ name }) => `node/${name}`);
  await untilSuccess(() => kubectl("wait", ...names, "--for=condition=Ready"));
  await untilSuccess(() => kubectl("get", "serviceaccount/default", "configmap/kube-root-ca.crt"));
}
