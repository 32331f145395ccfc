// Runs the server beside it from V8's code cache. With `--print-cache`, it makes that cache instead.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { SERVER_SCRIPT } from "#runtimes/nodejs/own-frames.ts";
import { useDefaultFlags } from "./v8-flags.ts";

const folder = dirname(process.argv[1] ?? "");
const filename = join(folder, "server.cjs");
const source = `(function (require, module, exports, launcherImport) {${readFileSync(filename, "utf8")}\n})`;

/** Compiles every function now, so that no call waits for that. */
function compileEagerly(): Script {
  setFlagsFromString("--no-lazy");
  const script = new Script(source, { filename: SERVER_SCRIPT });
  setFlagsFromString("--lazy");
  return script;
}

/** V8 rejects the cache if Node has been replaced since it was made. */
function compileFromCache(): Script {
  const cachedData = readFileSync(join(folder, "server.cache"));
  const script = new Script(source, { filename: SERVER_SCRIPT, cachedData });
  return script.cachedDataRejected ? compileEagerly() : script;
}

useDefaultFlags();
if (process.argv[2] === "--print-cache") process.stdout.write(compileEagerly().createCachedData());
else {
  const exports = {};
  const run = compileFromCache().runInThisContext();
  run(createRequire(filename), { exports }, exports, (url: string) => import(url));
}
