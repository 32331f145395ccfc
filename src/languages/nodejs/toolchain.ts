import { realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  asUnavailable,
  exposeInterpreter,
  forwardingScript,
  missingToolScript,
  runTool,
} from "#languages/toolchain/interpreter.ts";
import { networkVariables, type Settings } from "#languages/toolchain/network-settings.ts";
import type { LanguageContext, Toolchain, Tools } from "#languages/toolchain/toolchain.ts";
import { installCommand } from "#support/install-command.ts";
import { say } from "#support/messages/index.ts";
import type { MountSet } from "#support/mount-set.ts";
import { LAUNCHER, NODE_OPTIONS, writeServerFiles } from "./server-files.ts";

const OLDEST_VERSION = 18;
const INSTALL_ADVICE = say("install_it", { command: installCommand("node") });
const NPM_SETTINGS = ["registry", "cafile", "strict-ssl", "proxy", "https-proxy", "noproxy"];

const STOCK_BUILD = `cd "$SRC_PKG"
npm install
cp -R "$SRC_PKG" "$DEPLOY_PKG"`;

export async function findNode({ directory, signal }: LanguageContext): Promise<Toolchain> {
  const [node, version] = await locateNode(signal).catch(
    asUnavailable(say("needs_node", { version: OLDEST_VERSION }), INSTALL_ADVICE),
  );
  await writeServerFiles(directory, node, signal);
  let settings: Settings | undefined;

  function tools(mounts: MountSet): Tools {
    const { executable, env } = exposeInterpreter(mounts, "node", node);
    return {
      scripts: npmScripts(mounts, node, executable),
      env: { ...env, npm_config_update_notifier: "false" },
    };
  }

  return {
    abi: version,
    tools,

    async server(mounts) {
      const { executable, env } = exposeInterpreter(mounts, "node", node);
      const launcher = join(mounts.expose(directory, "/opt/sless/server"), LAUNCHER);
      return { command: [executable, ...NODE_OPTIONS, launcher], env };
    },

    async builder(mounts) {
      const { scripts, env } = tools(mounts);
      settings ??= await readNpmSettings(signal);
      return {
        scripts: { build: STOCK_BUILD, ...scripts },
        env: {
          ...env,
          ...networkVariables(mounts, settings),
          npm_config_audit: "false",
          npm_config_fund: "false",
        },
      };
    },
  };
}

/** What is on the PATH may be a version manager's shim, so Node is asked where it really is. */
async function locateNode(signal: AbortSignal): Promise<[path: string, version: string]> {
  const answer = await runTool(["node", "-p", "JSON.stringify([process.execPath, process.version])"], signal);
  const [path, version]: [string, string] = JSON.parse(answer);
  if (Number.parseInt(version.slice(1), 10) < OLDEST_VERSION)
    throw new Error(say("version_found", { version }));
  return [path, version];
}

/** npm may be installed apart from Node. */
function npmScripts(mounts: MountSet, node: string, exposedNode: string): Record<string, string> {
  const found = Bun.which("npm", { PATH: `${dirname(node)}:${process.env.PATH}` });
  if (!found) return { npm: missingToolScript("npm", installCommand("npm")) };
  const cli = realpathSync(found);
  // A distribution's npm needs other system packages, and is already visible in the sandbox.
  if (basename(cli) !== "npm-cli.js" || cli.startsWith("/usr/")) return {};
  const root = mounts.expose(dirname(dirname(cli)), "/opt/sless/npm");
  return { npm: forwardingScript(exposedNode, join(root, "bin", "npm-cli.js")) };
}

async function readNpmSettings(signal: AbortSignal): Promise<Settings> {
  const listing = await runTool(["npm", "config", "list", "--json"], signal).catch(() => "{}");
  const config: Record<string, unknown> = JSON.parse(listing);
  return Object.fromEntries(
    NPM_SETTINGS.map((name) => [`npm_config_${name.replace("-", "_")}`, String(config[name] ?? "")]),
  );
}
