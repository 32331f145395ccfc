import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Packages } from "#backends/fission/objects/kinds.ts";
import { retryOnConflict } from "#store/writes.ts";
import { issueCertificate } from "#test/certificates.ts";
import { controlPlaneTools, sharedControlPlane } from "#test/control-plane.ts";
import { eventually } from "#test/eventually.ts";
import { EXEC_V1, TestPlugin } from "#test/exec-plugin.ts";
import { FaultyProxy } from "#test/faulty-proxy.ts";
import { workspaceFor } from "#test/scenario.ts";
import { describeWith } from "#test/tools.ts";
import { answering, NODE_BUILDER, nodeEnvironment } from "./hcl.ts";

const pemLines = (pem: string) => pem.split("\n").filter((line) => line.length === 64);
const execBlock = ({ command }: TestPlugin, more = "") =>
  `exec {\n api_version = "${EXEC_V1}"\n command = "${command}"\n ${more}\n}`;

describeWith(["terraform", ...controlPlaneTools], "connecting the provider to a cluster", () => {
  const plane = sharedControlPlane();
  const host = () => `host = "${plane.url}"\n cluster_ca_certificate = file("ca.crt")\n`;

  /** A workspace with no KUBECONFIG, that logs all it can. */
  async function setUp(settings: string, resources = nodeEnvironment()) {
    const { namespace, key, stored } = await plane.namespace();
    const terraform = workspaceFor({ variables: { FISSION_NAMESPACE: namespace }, stored });
    const logPath = join(terraform.directory, "trace.log");
    Object.assign(terraform.environment, { TF_LOG: "TRACE", TF_LOG_PATH: logPath });
    terraform.write({
      "ca.crt": plane.authority.cert,
      "main.tf": `provider "fission" {\n${settings}\n}\n${resources}`,
    });

    const expectUnsaid = (output: string, secrets: string[]) => {
      const said = output + readFileSync(logPath, "utf8");
      expect(said.includes("[TRACE] GRPCProvider")).toBe(true);
      expect([plane.token, ...secrets].filter((secret) => said.includes(secret))).toEqual([]);
    };
    return {
      terraform,
      key,
      async expectApplied(...secrets: string[]) {
        expectUnsaid(await terraform.apply(), secrets);
        expect(await stored()).toContain("environments/node");
      },
      async expectRefused(complaint: string | RegExp, ...secrets: string[]) {
        const output = await terraform.fail("apply", "-auto-approve");
        expect(output).toMatch(complaint);
        expectUnsaid(output, secrets);
        expect(await stored()).toEqual([]);
      },
    };
  }

  test("KUBECONFIG=a:b, with the context in one and the user in the other", async () => {
    const { terraform, expectApplied } = await setUp('kube_context = ""');
    const { users, ...rest } = plane.kubeconfig({ token: plane.token });
    const yaml = Bun.YAML.stringify({ ...rest, "current-context": "other" }, null, 2);
    terraform.write({ a: `\ufeff${yaml.replaceAll("\n", "\r\n")}`, b: JSON.stringify({ users }) });
    Object.assign(terraform.environment, { KUBECONFIG: "a:missing:b", KUBE_CONTEXT: "test" });
    await expectApplied();
  });

  test("a path with ~ and a context in the configuration beat the environment", async () => {
    const { terraform, expectApplied } = await setUp('kubeconfig_path = "~/mine"\n kube_context = "test"');
    const { cert, key } = plane.adminCertificate();
    const user = { "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    terraform.write({ mine: JSON.stringify(plane.kubeconfig(user)) });
    Object.assign(terraform.environment, { KUBECONFIG: "missing", KUBE_CONTEXT: "missing" });
    await expectApplied(btoa(key), ...pemLines(key));
  });

  test("~/.kube/config is the last resort, and loopback passes a proxy by", async () => {
    const secret = 'resource "fission_secret" "it" {\n name = "it"\n data = { key = file("value") }\n}';
    const { terraform, expectApplied } = await setUp("", nodeEnvironment() + secret);
    const config = JSON.stringify(plane.kubeconfig({ tokenFile: "token" }));
    terraform.write({ ".kube/config": config, ".kube/token": plane.token, value: "top-secret-value" });
    terraform.environment.HTTPS_PROXY = "http://127.0.0.1:1";
    await expectApplied("top-secret-value", btoa("top-secret-value"));
  });

  test("host with a client certificate, and no verification", async () => {
    const { cert, key, certPath, keyPath } = plane.adminCertificate();
    const identity = `client_certificate = file("${certPath}")\n client_key = file("${keyPath}")`;
    const { expectApplied } = await setUp(`host = "${plane.url}"\n insecure = true\n ${identity}`);
    await expectApplied(...pemLines(key), ...pemLines(cert));
  });

  test("an address that is not known yet: the plan calls nobody, and one apply is enough", async () => {
    using bystander = await FaultyProxy.start(plane);
    const address = "host = terraform_data.cluster.output";
    const settings = `${address}\n cluster_ca_certificate = file("ca.crt")\n token = file("token")`;
    const cluster = `resource "terraform_data" "cluster" { input = "${plane.url}" }`;
    const { terraform, expectApplied } = await setUp(settings, cluster + nodeEnvironment());
    terraform.write({ token: plane.token });
    terraform.environment.KUBECONFIG = plane.writeKubeconfig({}, {}, { server: bystander.url });
    expect((await terraform.succeed("plan")).output).toContain("2 to add");
    await expectApplied();
    expect(bystander.connections).toBe(0);
  });

  test("an exec plugin with 2-second tokens lasts through a longer build", async () => {
    const status = `{"token":"%s","expirationTimestamp":"%s"}`;
    const plugin = new TestPlugin(`
      expiry=$("${process.execPath}" --print 'new Date(Date.now() + 2000).toISOString()')
      printf '{"kind":"ExecCredential","apiVersion":"${EXEC_V1}","status":${status}}' "$ISSUE" "$expiry"`);
    const built = `resource "fission_package" "it" {
      name        = "it"
      environment = fission_environment.node.name
      source_dir  = "code"
      build       = true
    }`;
    const settings = host() + execBlock(plugin, 'env = { ISSUE = file("token") }');
    const { terraform, key, expectApplied } = await setUp(settings, nodeEnvironment(NODE_BUILDER) + built);
    terraform.write({ token: plane.token, "code/index.js": answering("built") });

    const finishBuild = async () => {
      const { namespace } = key("it");
      const packages = async () => (await plane.store.list(Packages, { namespace })).items;
      await eventually(async () => expect(await packages()).toHaveLength(1), 120_000);
      const runs = plugin.runs.length;
      await eventually(() => expect(plugin.runs.length).toBeGreaterThan(runs + 1), 60_000);
      await retryOnConflict(async () => {
        const [pkg] = await packages();
        pkg.spec.deployment = pkg.spec.source;
        await plane.store.update(Packages, { ...pkg, status: { buildstatus: "succeeded" } });
      });
    };
    await Promise.all([expectApplied(), finishBuild()]);
    expect(terraform.resources["fission_package.it"].build_status).toBe("succeeded");
  });

  test("with nothing usable, the error says what was looked at", async () => {
    const { expectRefused } = await setUp("");
    await expectRefused(
      /No cluster was found: KUBECONFIG is not set.*\.kube\/config does not exist.*source the env file/,
    );
  });

  test("settings that do not go together are refused", async () => {
    const { terraform } = await setUp(`${host()} kube_context = "x"\n insecure = true\n client_key = "k"`);
    const output = await terraform.fail("validate");
    expect(output).toContain("Set kube_context or host, not both.");
    expect(output).toContain("Set insecure or cluster_ca_certificate, not both.");
    expect(output).toContain("client_key needs client_certificate.");
  });

  test("a token that is refused is not repeated", async () => {
    const { terraform, expectRefused } = await setUp(`${host()} token = file("token")`);
    terraform.write({ token: "top-secret-token" });
    await expectRefused("refused the credentials (401)", "top-secret");
  });

  test("nor are the credentials for a server that cannot be trusted", async () => {
    const { terraform, expectRefused } = await setUp("");
    const { cert, key } = plane.adminCertificate();
    const user = { token: plane.token, "client-certificate-data": btoa(cert), "client-key-data": btoa(key) };
    const stranger = { "certificate-authority-data": btoa(issueCertificate("/CN=stranger").cert) };
    terraform.environment.KUBECONFIG = plane.writeKubeconfig(user, {}, stranger);
    await expectRefused(/Cannot reach .*certificate/, btoa(key), ...pemLines(key));
  });

  test("nor what a failing exec plugin was given or printed", async () => {
    const plugin = new TestPlugin('cat "$here/answer"; echo "log in, not $GIVEN" >&2; exit 1');
    plugin.issue({ token: "top-secret-token" });
    const { terraform, expectRefused } = await setUp(
      host() + execBlock(plugin, 'env = { GIVEN = file("given") }'),
    );
    terraform.write({ given: "top-secret-input" });
    await expectRefused("It said: log in, not (sensitive value)", "top-secret");
  });

  test("nor a line of a broken kubeconfig", async () => {
    const { terraform, expectRefused } = await setUp('kubeconfig_path = "broken"');
    terraform.write({ broken: 'users:\n- user:\n    token: "top-secret-token\n  name: [\n' });
    await expectRefused("is malformed", "top-secret");
  });
});
