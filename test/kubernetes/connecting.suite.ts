import { expect, test } from "bun:test";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { ConfigMaps } from "#store/core-kinds.ts";
import { ApiClient } from "#store/kubernetes/client.ts";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { issueCertificate } from "#test/certificates.ts";
import type { ControlPlane } from "#test/control-plane.ts";
import { scratchDirectory, writeTree } from "#test/files.ts";
import { whoAmI } from "./who-am-i.ts";

export function connectingSuite(plane: ControlPlane) {
  const using = (user: object, cluster = {}) =>
    connectToCluster({ kubeconfigPath: plane.writeKubeconfig(user, {}, cluster) });
  const asAdmin = (cluster: object) => using({ token: plane.token }, cluster);

  test("several files are merged as kubectl merges them, each with its own relative paths", async () => {
    const { cert, key } = plane.adminCertificate();
    const cluster = { server: plane.url, "certificate-authority": "ca.crt" };
    const root = scratchDirectory({
      "a/ca.crt": plane.authority.cert,
      "a/config": JSON.stringify({
        clusters: [{ name: "c", cluster }],
        contexts: [{ name: "x", context: { cluster: "c", user: "u", namespace: "first" } }],
      }),
      "b/pki/crt": cert,
      "b/pki/key": key,
      "b/config": JSON.stringify({
        "current-context": "x",
        clusters: [{ name: "c", cluster: { server: "https://127.0.0.1:1", "tls-server-name": "wrong" } }],
        contexts: [{ name: "x", context: { cluster: "c", user: "other", namespace: "second" } }],
        users: [{ name: "u", user: { "client-certificate": "pki/crt", "client-key": "pki/key" } }],
      }),
      "c/config": JSON.stringify({
        "current-context": "y",
        users: [{ name: "u", user: { token: plane.token } }],
      }),
      "empty/config": "",
    });
    const KUBECONFIG = ["missing", "empty", "a", "b", "c"]
      .map((name) => join(root, name, "config"))
      .join(":");
    const connected = await connectToCluster({}, { environment: { KUBECONFIG } });
    expect(connected.namespace).toBe("first");
    expect(await whoAmI(connected)).toBe("certified");

    const kubectl = Bun.spawn(["kubectl", "auth", "whoami", "-o=jsonpath={.status.userInfo.username}"], {
      env: { PATH: process.env.PATH, HOME: root, KUBECONFIG },
    });
    expect(await kubectl.stdout.text()).toBe("certified");
  });

  test("a pod uses its service account, and follows the token as it rotates", async () => {
    const token = await plane.tokenFor("default", "before");
    const directory = scratchDirectory({ token, "ca.crt": plane.authority.cert, namespace: "home\n" });
    const { hostname, port } = new URL(plane.url);
    const environment = { HOME: directory, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
    const secrets = new Set();
    const options = { environment, serviceAccountDirectory: directory, onSecret: (it) => secrets.add(it) };
    const connected = await connectToCluster({}, options);
    expect(connected.namespace).toBe("home");
    expect(await whoAmI(connected)).toEndWith(":before");
    writeTree(directory, { token: "" });
    expect(await whoAmI(connected)).toEndWith(":before");
    writeTree(directory, { token: `${plane.token}\n` });
    expect(await whoAmI(connected)).toBe("admin");
    expect(secrets).toEqual(new Set([token, plane.token]));
  });

  test("a service account can do only what it was granted", async () => {
    const { namespace } = await plane.namespace();
    const { connection } = await connectToCluster({
      kubeconfigPath: await plane.kubeconfigFor(namespace, "app"),
    });
    const listing = new KubernetesStore(new ApiClient(connection)).list(ConfigMaps, { namespace });
    await expect(listing).rejects.toMatchObject({ code: "forbidden" });
  });

  test("calls and watches alike verify the server, unless told not to", async () => {
    const { cert, key } = plane.adminCertificate();
    const user = { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    const stranger = btoa(issueCertificate("/CN=stranger").cert);
    for (const longLived of [false, true]) {
      const call = async (cluster: object) => {
        const client = new ApiClient((await using(user, cluster)).connection);
        return client
          .json({ path: "/api/v1/namespaces/default", longLived })
          .then(({ kind }) => kind, String);
      };
      expect(await call({ "tls-server-name": "kubernetes.test" })).toBe("Namespace");
      expect(await call({ "tls-server-name": "other.test" })).toMatch(/Cannot reach.*cert/is);
      expect(await call({ "certificate-authority-data": stranger })).toMatch(/Cannot reach.*cert/is);
      expect(await call({ "certificate-authority-data": null })).toMatch(/Cannot reach.*cert/is);
      expect(await call({ "certificate-authority-data": null, "insecure-skip-tls-verify": true })).toBe(
        "Namespace",
      );
    }
  });

  test("a user may act as another", async () => {
    expect(await whoAmI(using({ token: plane.token, as: "ann", "as-groups": ["team"] }))).toBe("ann");
  });

  test("proxy-url is tunnelled through", async () => {
    const tunnels: string[] = [];
    const { host, port } = new URL(plane.url);
    const proxy = createServer().on("connect", ({ url }, socket) => {
      tunnels.push(url);
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      const upstream = connect(Number(port), "127.0.0.1").on("error", () => socket.destroy());
      socket
        .on("error", () => upstream.destroy())
        .pipe(upstream)
        .pipe(socket);
    });
    await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
    const { connection } = await asAdmin({ "proxy-url": `http://127.0.0.1:${proxy.address().port}` });
    const store = new KubernetesStore(new ApiClient(connection));
    const created = await store.create(ConfigMaps, { metadata: (await plane.namespace()).key("a") });
    const data = { large: "x".repeat(500_000) };
    const updated = await store.update(ConfigMaps, { ...created, data });
    proxy.close();
    expect(updated.data).toEqual(data);
    expect(new Set(tunnels)).toEqual(new Set([host]));
  });
}
