import { expect, test } from "bun:test";
import { join } from "node:path";
import { connectToCluster } from "#store/kubernetes/kubeconfig.ts";
import type { ControlPlane } from "#test/control-plane.ts";
import { EXEC_V1, TestPlugin } from "#test/exec-plugin.ts";
import { writeTree } from "#test/files.ts";
import { whoAmI } from "./who-am-i.ts";

export function execPluginSuite(plane: ControlPlane) {
  const connect = ({ command }: { command: string }, more = {}) =>
    connectToCluster({
      kubeconfigPath: plane.writeKubeconfig({ exec: { apiVersion: EXEC_V1, command, ...more } }),
    });
  const together = (connected) => Promise.all(Array.from({ length: 20 }, () => whoAmI(connected)));

  test.each([EXEC_V1, `${EXEC_V1}beta1`])("of %s runs once, when first needed", async (apiVersion) => {
    const plugin = new TestPlugin().issue({ token: plane.token }, apiVersion);
    const connected = await connect(plugin, { apiVersion });
    expect(plugin.runs).toEqual([]);
    await together(connected);
    expect(await whoAmI(connected)).toBe("admin");
    expect(plugin.runs).toEqual([{ kind: "ExecCredential", apiVersion, spec: { interactive: false } }]);
  });

  test("is found beside its kubeconfig, and gets arguments, variables and the cluster", async () => {
    const plugin = new TestPlugin('[ "$1|$TEAM" = "a b;|c" ] && cat "$here/answer"');
    const { cert, key } = plane.adminCertificate();
    plugin.issue({ clientCertificateData: cert, clientKeyData: key });
    const given = { args: ["a b;"], env: [{ name: "TEAM", value: "c" }], provideClusterInfo: true };
    const config = plane.kubeconfig({ exec: { apiVersion: EXEC_V1, command: "./plugin", ...given } });
    writeTree(plugin.directory, { config: JSON.stringify(config) });
    expect(await whoAmI(connectToCluster({ kubeconfigPath: join(plugin.directory, "config") }))).toBe(
      "certified",
    );
    expect(plugin.runs[0].spec.cluster).toEqual(config.clusters[0].cluster);
  });

  test("runs again once its token has expired", async () => {
    const token = await plane.tokenFor("default", "first");
    const plugin = new TestPlugin().issue({ token, expirationTimestamp: new Date().toISOString() });
    const connected = await connect(plugin);
    expect(await whoAmI(connected)).toEndWith(":first");
    plugin.issue({ token: plane.token, expirationTimestamp: new Date(Date.now() + 3_600_000).toISOString() });
    expect([await whoAmI(connected), await whoAmI(connected)]).toEqual(["admin", "admin"]);
    expect(plugin.runs).toHaveLength(2);
  });

  test("runs again once, however many calls are refused", async () => {
    const plugin = new TestPlugin().issue({ token: "revoked" });
    const connected = await connect(plugin);
    await expect(whoAmI(connected)).rejects.toThrow("refused the credentials");
    expect(plugin.runs).toHaveLength(2);
    plugin.issue({ token: plane.token });
    expect(new Set(await together(connected))).toEqual(new Set(["admin"]));
    expect(plugin.runs).toHaveLength(3);
  });

  test.each([
    ['cat "$here/answer"; echo "log in first" >&2; exit 3', /status 3. It said:\nlog in first/],
    ['cat "$here/answer" | tee /dev/stderr; exit 1', /status 1/],
    ['echo "token: top-secret-token"', /did not print an ExecCredential/],
    ['echo "bad $API_KEY" >&2; exit 1', /bad \(hidden\)/],
  ])("that does `%s` is reported without secrets", async (script, complaint) => {
    const plugin = new TestPlugin(script).issue({ token: "top-secret-token" });
    const env = [{ name: "API_KEY", value: "top-secret-key" }];
    const message = await whoAmI(connect(plugin, { env })).catch(String);
    expect(message).toMatch(complaint);
    expect(message).not.toContain("top-secret");
  });

  test("that is not installed is reported with its hint", async () => {
    const connected = connect({ command: "no-such-plugin" }, { installHint: "Install it with brew." });
    await expect(whoAmI(connected)).rejects.toThrow("no-such-plugin was not found. Install it with brew.");
  });
}
