import { join } from "node:path";
import { nodeLauncherSource, nodeServerSource } from "#languages/toolchain/server-sources.ts";

export const LAUNCHER = "launch.cjs";

// V8 sizes its heap and threads for the whole machine, and the memory limit is set later, so these keep them small.
export const NODE_OPTIONS = ["--max-semi-space-size=8", "--v8-pool-size=2"];

/** Writes the runtime server, its launcher, and the code that this Node compiles it to. */
export async function writeServerFiles(folder: string, node: string, signal?: AbortSignal): Promise<void> {
  const launcher = join(folder, LAUNCHER);
  await Bun.write(launcher, nodeLauncherSource);
  await Bun.write(join(folder, "server.cjs"), nodeServerSource);
  const compiler = Bun.spawn([node, ...NODE_OPTIONS, launcher, "--print-cache"], {
    env: {},
    signal,
    stderr: "ignore",
  });
  const [cache, code] = await Promise.all([compiler.stdout.bytes(), compiler.exited]);
  // With an empty cache, each process compiles the server for itself.
  await Bun.write(join(folder, "server.cache"), code === 0 ? cache : "");
}
