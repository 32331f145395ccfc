// No image can be pulled here. So the base images have their Dockerfiles' /opt/sless, user and entrypoint, on
// busybox and this machine's own Node and Python.
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { baseImagesDirectory, VERSION } from "#app/assets.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { type Image, publishImage } from "../harness/images.ts";
import { untilSuccess } from "../harness/kubectl.ts";
import { MIRRORS, NODE_ADDRESS, REGISTRY, STATE } from "../harness/layout.ts";
import { run, startDaemon, writeConfig } from "../harness/programs.ts";
import { PYTHON } from "./packages.ts";

const HOST = `${NODE_ADDRESS}:5001`;
export const PRIVATE_REGISTRY = `${HOST}/sless`;
export const CRANE_IMAGE = "sless.test/crane:1";
export const passwords = { push: "only-builds-know-this", pull: "tenants-pods-know-this" };

/** A registry that takes nothing without a password. It cannot hold one account to pulling alone. */
async function startPrivateRegistry() {
  const hashed = (password: string) => Bun.password.hashSync(password, { algorithm: "bcrypt", cost: 4 });
  const accounts = Object.entries(passwords).map(([name, password]) => `${name}:${hashed(password)}\n`);
  const config = {
    version: "0.1",
    storage: { filesystem: { rootdirectory: `${STATE}/private-registry` } },
    auth: { htpasswd: { realm: "test", path: writeConfig(`${STATE}/htpasswd`, accounts.join("")) } },
    http: { addr: HOST },
  };
  startDaemon("docker-registry", ["serve", writeConfig(`${STATE}/private-registry.yaml`, config)]);
  writeConfig(join(MIRRORS, HOST, "hosts.toml"), `server = "http://${HOST}"\n[host."http://${HOST}"]\n`);
  await untilSuccess(() => fetch(`http://${HOST}/v2/`));
}

function nodeImage(): Image {
  const npm = dirname(dirname(realpathSync(Bun.which("npm"))));
  const launcher = join(
    scratchDirectory({ npm: '#!/bin/sh\nexec node /usr/lib/npm/bin/npm-cli.js "$@"\n' }),
    "npm",
  );
  Bun.spawnSync(["chmod", "755", launcher]);
  // Under `npm run`, the first `node` on PATH may be Bun's stand-in.
  const node = process.env.npm_node_execpath ?? Bun.which("node");
  return { executables: { "/usr/bin/node": node }, files: { "/usr/lib/npm": npm, "/usr/bin/npm": launcher } };
}

async function pythonImage(): Promise<Image> {
  const script = "import os, pip; print(os.path.dirname(os.__file__)); print(pip.__path__[0])";
  const [library, pip] = (await run([PYTHON, "-c", script])).trim().split("\n");
  const site = "/usr/lib/python3/dist-packages";
  const packages = join(process.env.SLESS_TEST_PACKAGES, "site");
  return {
    executables: { [PYTHON]: PYTHON },
    files: {
      [library]: library,
      // The real image has these, and Django needs them.
      "/usr/share/zoneinfo": "/usr/share/zoneinfo",
      [site]: packages,
      [`${site}/pip`]: pip,
    },
    plugins: [library, packages].flatMap((cwd) => [
      ...new Bun.Glob("**/*.so").scanSync({ cwd, absolute: true }),
    ]),
  };
}

export async function publishDriverImages() {
  await startPrivateRegistry();
  await run([process.execPath, join(repositoryRoot, "scripts", "build.ts"), "base-images"]);
  const auths = { [HOST]: { auth: btoa(`push:${passwords.push}`) } };
  const login = scratchDirectory({ "config.json": JSON.stringify({ auths }) });
  const bases = Object.entries({ nodejs: nodeImage(), python: await pythonImage() }).map(
    async ([language, image]) => {
      await publishImage(`sless.test/${language}:1`, {
        ...image,
        files: { ...image.files, "/opt/sless": join(baseImagesDirectory, language) },
        entrypoint: ["/opt/sless/serve"],
        user: "65532:65532",
      });
      const copy = [
        "crane",
        "copy",
        "--insecure",
        `${REGISTRY}/${language}:1`,
        `${PRIVATE_REGISTRY}/base-${language}:${VERSION}`,
      ];
      await run(["env", `DOCKER_CONFIG=${login}`, ...copy]);
    },
  );
  // crane needs the system's loader without saying so to ldd. Any other program brings that.
  const executables = { "/usr/bin/crane": Bun.which("crane"), "/usr/bin/true": Bun.which("true") };
  await Promise.all([...bases, publishImage(CRANE_IMAGE, { executables })]);
}
