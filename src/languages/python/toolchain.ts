import { join } from "node:path";
import {
  asUnavailable,
  exposeInterpreter,
  forwardingScript,
  missingToolScript,
  runTool,
} from "#languages/toolchain/interpreter.ts";
import { networkVariables, type Settings } from "#languages/toolchain/network-settings.ts";
import { pythonServerSources } from "#languages/toolchain/server-sources.ts";
import type { LanguageContext, Toolchain, Tools } from "#languages/toolchain/toolchain.ts";
import { adapterModules } from "#runtimes/python/source.macro.ts" with { type: "macro" };
import { installCommand } from "#support/install-command.ts";
import { coded, say } from "#support/messages/index.ts";
import type { MountSet } from "#support/mount-set.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { ASGI_SERVER, HANDLER_LIBRARIES, installLibraries } from "./server-libraries.ts";

interface Python {
  /** The executable that the user runs, which may be in a virtual environment. */
  executable: string;
  /** The base interpreter of that environment. */
  base: string;
  abi: string;
  pip: string | null;
  /** The folders that hold its own Flask and gevent and what they need, if it has both. */
  ownLibraries: string[];
}

const DESCRIBE = `
import importlib.util, json, os, sys, sysconfig
if sys.version_info < (3, 9): sys.exit("this is " + sys.version.split()[0])
def folder(name):
    spec = importlib.util.find_spec(name)
    return os.path.dirname(spec.origin) if spec and spec.origin else None
names = "flask gevent werkzeug jinja2 markupsafe itsdangerous click blinker greenlet uvicorn h11"
libraries = [folder(name) for name in names.split()]
base = os.path.realpath(sys.executable)
if not base.startswith(os.path.realpath(sys.base_prefix) + os.sep) or sys.prefix != sys.base_prefix:
    base = os.path.join(sys.base_prefix, "bin", "python%d.%d" % sys.version_info[:2])
print(json.dumps({
    "executable": sys.executable,
    "base": base,
    "abi": sysconfig.get_config_var("SOABI"),
    "pip": folder("pip"),
    "ownLibraries": list({os.path.dirname(path): 1 for path in libraries if path}) if all(libraries[:2]) else [],
}))`;

const PIP_SETTINGS = [
  "index-url",
  "extra-index-url",
  "no-index",
  "find-links",
  "trusted-host",
  "cert",
  "proxy",
];

const STOCK_BUILD = `if [ -f "$SRC_PKG/requirements.txt" ]; then
  pip3 install -r "$SRC_PKG/requirements.txt" -t "$SRC_PKG"
fi
cp -R "$SRC_PKG" "$DEPLOY_PKG"`;

const INSTALL_ADVICE = installCommand("python");

export async function findPython(context: LanguageContext): Promise<Toolchain> {
  const { directory, signal } = context;
  const python: Python = await runTool(["python3", "-c", DESCRIBE], signal)
    .then(JSON.parse)
    .catch(asUnavailable(say("needs_python"), say("install_it", { command: INSTALL_ADVICE })));
  const { libraries, asgiServer } = await findLibraries(python, context);
  for (const [name, source] of Object.entries(pythonServerSources))
    await Bun.write(join(directory, name), source);
  await Bun.write(join(directory, "adapter.json"), adapterModules());
  await runTool([python.base, "-I", "-B", join(directory, "sless_precompiled.py")], signal);
  let settings: Settings | undefined;

  function tools(mounts: MountSet): Tools & { executable: string } {
    const { executable, env } = exposeInterpreter(mounts, "python", python.base);
    const interpreter = forwardingScript(executable);
    return { scripts: { python: interpreter, python3: interpreter }, env, executable };
  }

  return {
    abi: python.abi,
    tools,

    async server(mounts) {
      const { executable, env } = exposeInterpreter(mounts, "python", python.base);
      const server = join(mounts.expose(directory, "/opt/sless/server"), "sless_main.py");
      const path = libraries.map((folder, index) => mounts.expose(folder, `/opt/sless/libraries/${index}`));
      const variables = {
        PYTHONPATH: path.join(":"),
        SLESS_ASGI_SERVER: asgiServer ? mounts.expose(asgiServer, "/opt/sless/asgi-server") : "",
        // numpy would reserve tens of megabytes for each of this machine's cores, which count against the limit.
        OPENBLAS_NUM_THREADS: "1",
      };
      // Without `site`, handlers cannot come to rely on whatever else this machine has installed.
      return { command: [executable, "-S", "-B", "-u", server], env: { ...env, ...variables } };
    },

    async builder(mounts) {
      const { scripts, env, executable } = tools(mounts);
      const pipPackage = python.pip && mounts.expose(python.pip, "/opt/sless/pip/pip");
      const pip = pipPackage
        ? forwardingScript(executable, pipPackage)
        : missingToolScript("pip", INSTALL_ADVICE);
      settings ??= await readPipSettings(python, signal);
      return {
        scripts: { build: STOCK_BUILD, ...scripts, pip, pip3: pip },
        env: {
          ...env,
          ...networkVariables(mounts, settings),
          ...(pipPackage && { SLESS_PIP_PACKAGE: pipPackage }),
          PIP_DISABLE_PIP_VERSION_CHECK: "1",
          PIP_ROOT_USER_ACTION: "ignore",
          // Bytecode is tied to file times, which an archive does not keep.
          PIP_COMPILE: "0",
        },
      };
    },
  };
}

async function findLibraries(
  python: Python,
  context: LanguageContext,
): Promise<{ libraries: string[]; asgiServer?: string }> {
  try {
    const [libraries, asgiServer] = await Promise.all([
      installLibraries(python, HANDLER_LIBRARIES, context),
      installLibraries(python, ASGI_SERVER, context),
    ]);
    return { libraries: [libraries], asgiServer };
  } catch (error) {
    if (python.ownLibraries.length > 0) return { libraries: python.ownLibraries };
    throw new Problem(
      "unavailable",
      coded("python_needs_flask", { cause: messageOf(error), command: installCommand("flask") }),
    );
  }
}

async function readPipSettings(python: Python, signal: AbortSignal): Promise<Settings> {
  const listing = await runTool([python.executable, "-m", "pip", "config", "list"], signal).catch(() => "");
  const config = new Map([...listing.matchAll(/^(\S+?)='(.*)'$/gm)].map(([, key, value]) => [key, value]));
  return Object.fromEntries(
    PIP_SETTINGS.map((name) => {
      const value =
        config.get(`:env:.${name}`) ?? config.get(`install.${name}`) ?? config.get(`global.${name}`);
      return [`PIP_${name.toUpperCase().replaceAll("-", "_")}`, value?.replaceAll("\\n", " ")];
    }),
  );
}
