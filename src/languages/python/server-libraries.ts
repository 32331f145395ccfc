import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename } from "node:fs/promises";
import { join } from "node:path";
import { runTool } from "#languages/toolchain/interpreter.ts";
import type { LanguageContext } from "#languages/toolchain/toolchain.ts";
import serverRequirements from "#runtimes/python/server-requirements.txt" with { type: "text" };
import { withDeadline } from "#support/async.ts";
import { removeTree } from "#support/files.ts";
import { sha256Hex } from "#support/sha256.ts";

/** What Fission's Python image offers to handlers, in the last versions that run on Python 3.9. */
export const HANDLER_LIBRARIES = [
  ...["flask==3.1.3", "blinker==1.9.0", "click==8.1.8", "itsdangerous==2.2.0", "jinja2==3.1.6"],
  ...["markupsafe==3.0.3", "werkzeug==3.1.8"],
  ...["requests==2.32.5", "certifi==2026.5.20", "charset-normalizer==3.4.7", "idna==3.18", "urllib3==2.6.3"],
  ...["httplib2==0.31.2", "pyparsing==3.3.2", "python-dateutil==2.9.0.post0", "six==1.17.0", "redis==7.0.1"],
  ...["gevent==25.9.1", "greenlet==3.2.5"],
];

/** httptools is a native extension that more than doubles uvicorn's speed. */
export const ASGI_SERVER = [...(serverRequirements.match(/^\w.*/gm) ?? []), "httptools==0.9.0"];

const INSTALL_MS = 180_000;

/** Returns the cache folder with these libraries for this interpreter's ABI. The folder is created atomically. */
export async function installLibraries(
  python: { executable: string; abi: string },
  pins: string[],
  { cacheDirectory, signal }: LanguageContext,
): Promise<string> {
  const folder = join(cacheDirectory, `python-${sha256Hex([python.abi, ...pins].join()).slice(0, 16)}`);
  if (existsSync(folder)) return folder;

  await mkdir(cacheDirectory, { recursive: true });
  const draft = await mkdtemp(`${folder}.draft-`);
  try {
    const options = ["--quiet", "--no-input", "--disable-pip-version-check", "--no-user", "--retries=1"];
    const install = ["-m", "pip", "install", ...options, "--only-binary=:all:", "--target", draft];
    await runTool([python.executable, ...install, ...pins], withDeadline(signal, INSTALL_MS));
    await rename(draft, folder);
  } catch (error) {
    await removeTree(draft);
    // Another server may have finished first.
    if (!existsSync(folder)) throw error;
  }
  return folder;
}
