import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { MIRRORS, REGISTRY, STATE } from "./layout.ts";
import { flags, run, writeConfig } from "./programs.ts";

export interface Image {
  /** Host programs, by their path in the image. Each brings the libraries that it links to. */
  executables?: Record<string, string>;
  /** Host files and folders, by their path in the image. */
  files?: Record<string, string>;
  /** Host libraries that are loaded at run time. Only what they link to is added. */
  plugins?: string[];
  entrypoint?: string[];
  /** As in `65532:65532`. Root unless given. */
  user?: string;
  environment?: Record<string, string>;
}

const PLATFORM = `linux/${process.arch === "x64" ? "amd64" : process.arch}`;

/** Makes an image of busybox and these host files, which pods can then use as `host/path:tag`. */
export async function publishImage(name: string, image: Image = {}): Promise<void> {
  const reference = mirror(name);
  const workspace = mkdtempSync(join(STATE, "image-"));
  try {
    const [root, layer] = [join(workspace, "root"), join(workspace, "layer.tar")];
    await assemble(root, image);
    await run(["tar", "--create", "--file", layer, "--directory", root, "."]);
    await run(["crane", "append", ...flags({ insecure: true, new_layer: layer, new_tag: reference })]);
    await configure(reference, image);
  } finally {
    rmSync(workspace, { recursive: true });
  }
}

/** Sends the node to the cluster's registry for this name's host. Answers with where to push the image. */
export function mirror(name: string): string {
  const [, host, path] = /^([\w-]+[.:][\w.:-]+)\/(.+)$/.exec(name) ?? [];
  if (!host) throw new Error(`"${name}" must start with a registry's host, as sless.test/web:1 does.`);
  const url = `http://${REGISTRY}`;
  // containerd 1.6 ignores the file unless it has a host table.
  writeConfig(join(MIRRORS, host, "hosts.toml"), `server = "${url}"\n[host."${url}"]\n`);
  return `${REGISTRY}/${path}`;
}

async function assemble(root: string, { executables = {}, files = {}, plugins = [] }: Image): Promise<void> {
  const copy = (from: string, to: string): void =>
    cpSync(from, join(root, to), { recursive: true, dereference: true });

  const programs = { "/bin/busybox": Bun.which("busybox") ?? "busybox", ...executables };
  for (const [path, source] of Object.entries(programs)) {
    copy(source, path);
    for (const library of librariesOf(source)) copy(library, library);
  }
  for (const library of new Set(plugins.flatMap(librariesOf))) copy(library, library);
  for (const [path, source] of Object.entries(files)) copy(source, path);

  const applets = (await run(["busybox", "--list"])).trim().split("\n");
  for (const path of applets.map((applet) => `/bin/${applet}`)) {
    if (!(path in programs || path in files)) symlinkSync("busybox", join(root, path));
  }
  mkdirSync(join(root, "tmp"), { recursive: true });
  await run(["chmod", "1777", join(root, "tmp")]);
}

/** `ldd` fails on a static executable, and lists nothing. */
function librariesOf(executable: string): string[] {
  const listing = Bun.spawnSync(["ldd", executable]).stdout.toString();
  return listing.match(/\/\S+(?= \(0x)/g) ?? [];
}

async function configure(reference: string, image: Image): Promise<void> {
  const { entrypoint = [], environment = {}, user = "" } = image;
  const variables = Object.entries({ PATH: "/usr/local/bin:/usr/bin:/bin", ...environment });
  // crane reads this flag as a line of CSV.
  const words = entrypoint.map((word) => `"${word.replaceAll('"', '""')}"`).join(",");
  await run([
    ...["crane", "mutate", reference],
    ...flags({ insecure: true, "set-platform": PLATFORM, entrypoint: words, user }),
    ...variables.map(([name, value]) => `--env=${name}=${value}`),
  ]);
}
