import { ASGI_SERVER, HANDLER_LIBRARIES, installLibraries } from "#languages/python/server-libraries.ts";
import { cacheDirectory } from "#test/files.ts";

const DESCRIBE = `import json, sys, sysconfig
print(json.dumps({"executable": sys.executable, "abi": sysconfig.get_config_var("SOABI")}))`;

let described: { executable: string; abi: string } | undefined;

/** What is on the PATH may be a version manager's shim, which is slow to start, so it is asked only once. */
export function interpreter() {
  described ??= JSON.parse(Bun.spawnSync(["python3", "-c", DESCRIBE]).stdout.toString());
  return described;
}

/** The folder of these packages, which are fetched once for all test runs. */
export function installed(...pins: string[]): Promise<string> {
  const context = { directory: cacheDirectory, cacheDirectory, signal: new AbortController().signal };
  return installLibraries(interpreter(), pins, context);
}

/** What the local engine has: first the libraries of Fission's image, then the ASGI server. */
export function runtimeLibraries(): Promise<[string, string]> {
  return Promise.all([installed(...HANDLER_LIBRARIES), installed(...ASGI_SERVER)]);
}
