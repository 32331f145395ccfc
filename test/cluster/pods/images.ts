// No image can be pulled here. So the base images have their Dockerfiles' /opt/sless, user and entrypoint, on
// busybox and this machine's own interpreters.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { baseImagesDirectory, VERSION } from "#app/assets.ts";
import { type LanguageName, languageNamed } from "#languages/index.ts";
import { repositoryRoot, scratchDirectory, type Tree, writeTree } from "#test/files.ts";
import { bundleOfTree } from "#test/server.ts";
import { publishImage } from "../harness/images.ts";
import { untilSuccess } from "../harness/kubectl.ts";
import { MIRRORS, NODE_ADDRESS, REGISTRY, STATE } from "../harness/layout.ts";
import { run, startDaemon, writeConfig } from "../harness/programs.ts";
import { startProxy } from "./faults.ts";
import { interpreterLayers, toolsLayer } from "./layers.ts";

const PORT = 5001;
const HOST = `${NODE_ADDRESS}:${PORT}`;
export const PRIVATE_REGISTRY = `${HOST}/sless`;
export const CRANE_IMAGE = "sless.test/crane:1";
export const passwords = { push: "only-builds-know-this", pull: "tenants-pods-know-this" };

export const baseImageOf = (language: LanguageName) => `${PRIVATE_REGISTRY}/base-${language}:${VERSION}`;

const pullFromHere = (host: string) =>
  writeConfig(join(MIRRORS, host, "hosts.toml"), `server = "http://${HOST}"\n[host."http://${HOST}"]\n`);

export const standInForDockerHub = () => pullFromHere("docker.io");

/** A registry that takes nothing without a password. It cannot hold one account to pulling alone. */
async function startPrivateRegistry() {
  const hashed = (password: string) => Bun.password.hashSync(password, { algorithm: "bcrypt", cost: 4 });
  const accounts = Object.entries(passwords).map(([name, password]) => `${name}:${hashed(password)}\n`);
  const config = {
    version: "0.1",
    log: { accesslog: { disabled: true }, level: "error" },
    storage: { filesystem: { rootdirectory: `${STATE}/private-registry` }, delete: { enabled: true } },
    auth: { htpasswd: { realm: "test", path: writeConfig(`${STATE}/htpasswd`, accounts.join("")) } },
    http: { addr: `127.0.0.1:${PORT}` },
  };
  startDaemon("docker-registry", ["serve", writeConfig(`${STATE}/private-registry.yaml`, config)]);
  await startProxy(`http://${config.http.addr}`, { host: NODE_ADDRESS, port: PORT });
  pullFromHere(HOST);
  await untilSuccess(() => fetch(`http://${HOST}/v2/`));
}

/** Runs crane with this `config.json`. */
export function craneWith(config: string, ...args: string[]) {
  return run([
    "env",
    `DOCKER_CONFIG=${scratchDirectory({ "config.json": config })}`,
    "crane",
    "--insecure",
    ...args,
  ]);
}

export const crane = (...args: string[]) =>
  craneWith(JSON.stringify({ auths: { [HOST]: { auth: btoa(`push:${passwords.push}`) } } }), ...args);

async function packed(root: string) {
  const layer = join(scratchDirectory(), "layer.tar");
  await run(["tar", "--create", "--file", layer, "--directory", root, "--mode=a+rX", "."]);
  return layer;
}

export async function publishBaseImage(language: LanguageName) {
  const root = scratchDirectory();
  cpSync(join(baseImagesDirectory, language), join(root, "opt/sless"), { recursive: true });
  const layers = await Promise.all([toolsLayer(), ...interpreterLayers[language](), packed(root)]);
  await crane(
    ...["mutate", `${REGISTRY}/busybox:1`, `--tag=${baseImageOf(language)}`, `--append=${layers.join()}`],
    ...["--entrypoint=/opt/sless/serve", "--user=65532:65532", "--env=PATH=/usr/local/go/bin:/usr/bin:/bin"],
  );
}

export async function publishDriverImages(languages: LanguageName[] = ["nodejs", "python"]) {
  // crane needs the system's loader without saying so to ldd. Any other program brings that.
  const executables = { "/usr/bin/crane": Bun.which("crane"), "/usr/bin/true": Bun.which("true") };
  await Promise.all([
    startPrivateRegistry(),
    run([process.execPath, join(repositoryRoot, "scripts", "build.ts"), "base-images"]),
    publishImage("sless.test/busybox:1"),
    publishImage(CRANE_IMAGE, { executables }),
  ]);
  await Promise.all(languages.map(publishBaseImage));
}

/** An image of Node code that is not encrypted, as release 0.1.20 made them. Answers with its name, by digest. */
export async function publishPlainImage(tag: string, code: Tree) {
  const root = scratchDirectory();
  const { files } = languageNamed("nodejs").adapt(bundleOfTree(code), "");
  writeTree(join(root, "var/task"), Object.fromEntries(files.map(({ path, content }) => [path, content])));
  const layer = await packed(root);
  return (
    await crane("append", `--base=${baseImageOf("nodejs")}`, `--new_layer=${layer}`, `--new_tag=${tag}`)
  ).trim();
}
