import { ASGI_SERVER, HANDLER_LIBRARIES, installLibraries } from "#languages/python/server-libraries.ts";
import { cacheDirectory } from "#test/files.ts";

/** The folder of these packages, which are fetched once for all test runs. */
export async function installed(...pins: string[]): Promise<string> {
  const abi = await Bun.$`python3 -c ${"import sysconfig; print(sysconfig.get_config_var('SOABI'))"}`.text();
  const context = { directory: cacheDirectory, cacheDirectory, signal: new AbortController().signal };
  return installLibraries({ executable: "python3", abi: abi.trim() }, pins, context);
}

/** What the local engine has: first the libraries of Fission's image, then the ASGI server. */
export function runtimeLibraries(): Promise<[string, string]> {
  return Promise.all([installed(...HANDLER_LIBRARIES), installed(...ASGI_SERVER)]);
}
