import { expect, test } from "bun:test";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";
import { connectToCluster } from "./kubeconfig.ts";

const SAMPLE = `apiVersion: v1
kind: Config
current-context: one
preferences: {}
clusters:
- name: c
  cluster:
    server: https://127.0.0.1:6443/
    insecure-skip-tls-verify: yes
contexts:
- name: one
  context: { cluster: c, user: u }
- name: two
  context: { cluster: c, user: u, namespace: other }
users:
- name: u
  user:
    token: top-secret
`;

/** Connects with this as `~/.kube/config`. Nothing is sent. */
async function read(config: string | Uint8Array, settings = {}, environment = {}) {
  const HOME = scratchDirectory({ ".kube/config": config });
  const { connection, namespace } = await connectToCluster(settings, {
    environment: { HOME, ...environment },
  });
  return { server: connection.server, namespace, ...(await connection.credentials()).headers };
}

const expected = { server: "https://127.0.0.1:6443", authorization: "Bearer top-secret" };
const withUser = (fields: string) => SAMPLE.replace("token: top-secret", fields);

test.each([
  ["as it is", SAMPLE],
  ["with a BOM and CRLF", `\ufeff${SAMPLE.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\ufeff${SAMPLE}`, "utf16le")],
  ["in JSON", `\ufeff${JSON.stringify(Bun.YAML.parse(SAMPLE), null, "\t")}`],
  ["between document markers", `---\n${SAMPLE}---\n`],
])("a kubeconfig is read %s", async (_, config) => {
  expect(await read(config)).toEqual(expected);
});

test("settings beat the environment, and ~ is the home directory", async () => {
  const settings = { kubeconfigPath: "~/.kube/config", context: "two" };
  expect(await read(SAMPLE, settings, { KUBECONFIG: "/missing" })).toEqual({
    ...expected,
    namespace: "other",
  });
});

test("credentials are not sent in the clear", async () => {
  expect(await read(SAMPLE.replace("https", "http"))).toEqual({ server: "http://127.0.0.1:6443" });
});

test.each([
  [withUser('token: "top-secret'), "neither YAML nor JSON"],
  [withUser("token: [top-secret]"), "users[0].user.token must be a string"],
  [withUser('token: "top-secret\\nmore"'), "one word"],
  [withUser("client-key-data: top-secret!"), "must be base64"],
  [withUser(`client-key-data: ${btoa("top-secret")}`), "must be given together"],
  [withUser("auth-provider: { config: { id-token: top-secret } }"), "Use an exec plugin"],
  [withUser("tokenFile: absent"), "/.kube/absent"],
  [withUser("as-groups: [a, b]"), "several as-groups"],
  [withUser("exec: { command: x }"), "needs the apiVersion"],
  [`${SAMPLE}- name: u\n`, 'the user "u" twice'],
  [SAMPLE.replace("https://", "https://me:top-secret@"), "no user or password"],
  [SAMPLE.replace("current-context: one", ""), "no current-context"],
  [SAMPLE.replace("context: one", "context: three"), 'no context "three" (it has one, two)'],
  [SAMPLE.replace("- name: u", "- name: v"), 'no user "u"'],
  [SAMPLE.replace(/server: .*/, ""), "has no server"],
  ["top-secret", "must be one mapping"],
])("a broken kubeconfig is explained without its secrets (%#)", async (config, reason) => {
  const message = await read(config).catch(String);
  expect(message).toContain(reason);
  expect(message).not.toContain("top-secret");
});

test("a kubeconfig that was named but is missing does not give way to another", async () => {
  await expect(read(SAMPLE, {}, { KUBECONFIG: "/absent/a:/absent/b" })).rejects.toThrow(
    "Looked at: /absent/a (does not exist), /absent/b (does not exist).",
  );
});

test("with nothing to go on, the error says what was looked at", async () => {
  const HOME = scratchDirectory();
  await expect(connectToCluster({}, { environment: { HOME } })).rejects.toThrow(
    `KUBECONFIG is not set, this is not a pod with a service account, and ${join(HOME, ".kube/config")} does not exist.`,
  );
});
