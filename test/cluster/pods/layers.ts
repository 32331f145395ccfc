// Layers of this machine's own programs. Packing them takes long, so they are kept between runs.
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LanguageName } from "#languages/index.ts";
import { cachedFolder, repositoryRoot } from "#test/files.ts";
import { PYTHON } from "./packages.ts";

const output = async (...command: string[]) => (await Bun.$`${command}`.text()).trim();
const inPlace = (...paths: string[]) =>
  Object.fromEntries(paths.filter(existsSync).map((path) => [path, path]));

/** What the programs and the extensions among these files link to. */
async function librariesOf(sources: string[]) {
  const binaries = sources.flatMap((cwd) =>
    statSync(cwd).isDirectory() ? [...new Bun.Glob("**/*.so").scanSync({ cwd, absolute: true })] : cwd,
  );
  return (await Bun.$`ldd ${binaries}`.nothrow().quiet().text()).match(/(?<=\s)\/\S+(?= \(0x)/g) ?? [];
}

/** Answers with the path of a compressed layer. */
export async function layerOf(name: string, files: Record<string, string>, without: string[] = []) {
  const stamps = Object.values(files).map((source) => statSync(source).mtimeMs);
  const folder = await cachedFolder(
    `image-layer-${name}-${Bun.hash(JSON.stringify([files, without, stamps]))}`,
    async (draft) => {
      const root = join(draft, "root");
      for (const [path, source] of Object.entries({
        ...inPlace(...(await librariesOf(Object.values(files)))),
        ...files,
      })) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        // Python ignores bytecode if its source has another time. Debian has links that lead to documentation which is not installed.
        await Bun.$`cp -RLT --preserve=timestamps ${source} ${join(root, path)}`.nothrow().quiet();
      }
      await Bun.$`chmod -R a+rX ${root}`;
      const excluded = without.map((pattern) => `--exclude=${pattern}`);
      await Bun.$`tar -c -I ${"gzip -1"} -f ${join(draft, "layer.tar.gz")} ${excluded} -C ${root} . && rm -r ${root}`;
    },
  );
  return join(folder, "layer.tar.gz");
}

/** The host of the base images, and the part of Go's standard library that compiling it leaves in a cache. */
async function compiledHost() {
  const source = join(repositoryRoot, "runtimes/image/host");
  const texts = readdirSync(source).map((name) => readFileSync(join(source, name), "utf8"));
  const version = await output("go", "version");
  const compile = (cache: string, target: string) =>
    Bun.$`go build -C ${source} -buildvcs=false -o ${target}`.env({
      ...process.env,
      CGO_ENABLED: "0",
      GOCACHE: cache,
    });
  const cache = await cachedFolder(`go-cache-${Bun.hash(version)}`, (draft) => compile(draft, "/dev/null"));
  const host = await cachedFolder(`host-${Bun.hash(version + texts.join())}`, (draft) =>
    compile(cache, join(draft, "host")),
  );
  return { cache, host: join(host, "host") };
}

let compiling: ReturnType<typeof compiledHost>;
const host = () => {
  compiling ??= compiledHost();
  return compiling;
};

const hostLayer = async () => layerOf("host", { "/opt/sless/host": (await host()).host });

/** Debian's shell and tar differ from BusyBox's, and the Dockerfiles have them. */
export const toolsLayer = () =>
  layerOf("tools", {
    "/bin/sh": "/bin/dash",
    "/bin/tar": Bun.which("tar"),
    ...inPlace("/usr/bin/openssl", "/usr/bin/env"),
  });

async function perlLayer() {
  const folders = (await output("/usr/bin/perl", "-e", 'print join " ", grep { m{^/usr} } @INC')).split(" ");
  return layerOf("perl", inPlace("/usr/bin/perl", ...folders), ["*.pod"]);
}

/** What each Dockerfile installs. */
export const interpreterLayers: Record<LanguageName, () => Promise<string>[]> = {
  nodejs() {
    // Under `npm run`, the first `node` on PATH may be Bun's stand-in.
    const node = process.env.npm_node_execpath ?? Bun.which("node");
    const npm = dirname(dirname(realpathSync(Bun.which("npm"))));
    const launcher = join(import.meta.dir, "npm");
    return [layerOf("nodejs", { "/usr/bin/node": node, "/usr/lib/npm": npm, "/usr/bin/npm": launcher })];
  },

  python() {
    const script = "import os, pip; print(os.path.dirname(os.__file__), pip.__path__[0])";
    const site = "/usr/lib/python3/dist-packages";
    const packages = join(process.env.SLESS_TEST_PACKAGES, "site");
    return [
      output(PYTHON, "-c", script).then((paths) => {
        const [library, pip] = paths.split(" ");
        // The real image has the time zones, and Django needs them.
        const files = {
          ...inPlace(PYTHON, library, "/usr/share/zoneinfo"),
          [site]: packages,
          [`${site}/pip`]: pip,
        };
        return layerOf("python", files);
      }),
    ];
  },

  go() {
    const toolchain = async () => {
      const [root, tools] = (await output("go", "env", "GOROOT", "GOTOOLDIR")).split("\n");
      const parts = ["VERSION", "go.env", "bin/go", "src", "pkg/include"].map((part) => join(root, part));
      const programs = ["asm", "compile", "link"].map((name) => join(tools, name));
      const files = [...parts, ...programs].map((path) => [path.replace(root, "/usr/local/go"), path]);
      return layerOf("go", Object.fromEntries(files), ["./usr/local/go/src/cmd", "testdata", "*_test.go"]);
    };
    const cache = host().then(({ cache }) => layerOf("go-cache", { "/opt/go-cache": cache }));
    return [toolchain(), cache, perlLayer(), hostLayer()];
  },

  php() {
    const files = inPlace(
      "/usr/bin/php",
      "/usr/bin/composer",
      "/usr/lib/php",
      "/usr/share/php",
      "/etc/php",
      "/usr/share/zoneinfo",
    );
    return [layerOf("php", files), hostLayer()];
  },

  ruby() {
    const folders = [
      "/usr/lib",
      "/usr/share",
      `/usr/lib/${process.arch === "x64" ? "x86_64" : "aarch64"}-linux-gnu`,
    ];
    const libraries = folders.flatMap((folder) => [`${folder}/ruby`, `${folder}/rubygems-integration`]);
    const programs = readdirSync("/usr/bin").filter((name) => /^(ruby[\d.]*|bundle)$/.test(name));
    return [
      layerOf("ruby", inPlace(...programs.map((name) => `/usr/bin/${name}`), ...libraries)),
      hostLayer(),
    ];
  },

  perl: () => [perlLayer(), hostLayer()],
};
