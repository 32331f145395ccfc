import { realpathSync } from "node:fs";
import { join } from "node:path";
import { isInside } from "#support/files.ts";
import type { MountSet } from "#support/mount-set.ts";

/** Files under /usr are already visible in the sandbox, and must stay beside the files that they depend on. */
export function exposeUnlessSystem(mounts: MountSet, path: string, name: string): string {
  const real = realpathSync(path);
  return isInside(real, "/usr") ? real : mounts.expose(real, join("/opt/sless/libraries", name));
}
