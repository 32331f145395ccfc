import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { asUnavailable, forwardingScript, runTool } from "#languages/toolchain/interpreter.ts";
import { networkVariables, type Settings } from "#languages/toolchain/network-settings.ts";
import type { LanguageContext, Toolchain } from "#languages/toolchain/toolchain.ts";
import { installCommand } from "#support/install-command.ts";
import { coded, say } from "#support/messages/index.ts";
import { type MountSet, SYSTEM_PATH } from "#support/mount-set.ts";
import { Problem } from "#support/problem.ts";
import { COMPILER_SETTINGS, type Go, GoCache } from "./cache.ts";

const OLDEST_MINOR_VERSION = 21;
const MODULE_SETTINGS = ["GOPROXY", "GOSUMDB", "GONOPROXY", "GONOSUMDB", "GOINSECURE"];

const STOCK_BUILD = `folder="$HOME/go/src/function"
mkdir -p "$HOME/go/src"
if [ -d "$SRC_PKG" ]; then
  ln -s "$SRC_PKG" "$folder"
else
  mkdir "$folder"
  cp "$SRC_PKG" "$folder/function.go"
fi
cd "$folder"
# Without a sandbox, Go would join whatever workspace lies above.
[ -f go.work ] || export GOWORK=off
if [ -f go.mod ]; then
  go mod download
else
  go mod init 2>/dev/null
  go mod tidy
fi
[ ! -d vendor ] || vendored=-mod=vendor
go build -buildmode=plugin $vendored -o "$DEPLOY_PKG" .`;

/** A build's cache starts as symlinks into the read-only shared one. The date in trim.txt stops Go from pruning them. */
const OWN_CACHE = `export GOCACHE="$HOME/go-cache"
if [ ! -d "$GOCACHE" ]; then
  cp -Rs "$SLESS_GO_CACHE" "$GOCACHE"
  rm -f "$GOCACHE/trim.txt"
  date +%s >"$GOCACHE/trim.txt"
fi`;

/** Each thread reserves a stack of this size, which counts against the memory limit. Goroutines have their own. */
const WITH_SMALL_STACKS = ["/bin/sh", "-c", 'ulimit -s 512; exec "$@"', "sh"];

const unavailable = asUnavailable(
  say("needs_go", { version: OLDEST_MINOR_VERSION }),
  say("install_go", { command: installCommand("go") }),
);

export async function findGo(context: LanguageContext): Promise<Toolchain> {
  const { go, settings } = await describeGo(context.signal).catch(unavailable);
  const cache = new GoCache(go, context);

  return {
    tools() {
      if (Bun.which("perl", { PATH: SYSTEM_PATH })) return { scripts: {}, env: { PATH: SYSTEM_PATH } };
      throw new Problem("unavailable", coded("go_server_needs_perl", { command: installCommand("perl") }));
    },

    async server(mounts) {
      const server = mounts.expose(await cache.server().catch(unavailable), "/opt/sless/server");
      return { command: [...WITH_SMALL_STACKS, server], env: { PATH: SYSTEM_PATH, GOMAXPROCS: "2" } };
    },

    async builder(mounts, code) {
      const library = cache.standardLibrary(code?.isServer ? "exe" : "plugin");
      const shared = mounts.expose(await library.catch(unavailable), "/opt/sless/go-cache");
      const executable = exposed(mounts, go.executable, "/opt/sless/bin/go");
      return {
        scripts: { build: STOCK_BUILD, go: `${OWN_CACHE}\n${forwardingScript(executable)}` },
        env: {
          ...networkVariables(mounts, settings),
          ...COMPILER_SETTINGS,
          PATH: SYSTEM_PATH,
          GOROOT: exposed(mounts, go.root, "/opt/sless/go"),
          SLESS_GO_CACHE: shared,
        },
      };
    },
  };
}

/** A distribution's Go uses relative symlinks, so it must stay at its own path. */
function exposed(mounts: MountSet, path: string, target: string): string {
  return path.startsWith("/usr/") ? path : mounts.expose(path, target);
}

async function describeGo(signal: AbortSignal): Promise<{ go: Go; settings: Settings }> {
  const answer = await runTool(["go", "env", "-json", "GOROOT", "GOVERSION", ...MODULE_SETTINGS], signal);
  const { GOROOT = "", GOVERSION = "", ...settings }: Settings = JSON.parse(answer);
  if (!(Number(/go1\.(\d+)/.exec(GOVERSION)?.[1]) >= OLDEST_MINOR_VERSION))
    throw new Error(say("version_found", { version: GOVERSION }));
  const compiler = Bun.which(COMPILER_SETTINGS.CC, { PATH: SYSTEM_PATH });
  if (!compiler) throw new Error(say("no_c_compiler"));

  // What is on the PATH may be a version manager's shim.
  const own = join(GOROOT, "bin", "go");
  const executable = realpathSync(
    existsSync(own) ? own : (Bun.which("go", { PATH: process.env.PATH }) ?? own),
  );
  const versions = `${GOVERSION} ${await runTool([compiler, "--version"], signal)}`;
  return { go: { executable, root: realpathSync(GOROOT), versions }, settings };
}
