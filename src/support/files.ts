import { rm } from "node:fs/promises";
import { sep } from "node:path";

export function isInside(path: string, folder: string): boolean {
  return path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Removes a folder of ours, even if untrusted code took away the permissions inside it. */
export async function removeTree(folder: string): Promise<void> {
  try {
    await rm(folder, { recursive: true, force: true });
  } catch {
    // Neither chmod -R nor rm follows the links that it finds.
    await Bun.spawn(["chmod", "-R", "u+rwX", folder], { stderr: "ignore" }).exited;
    await rm(folder, { recursive: true, force: true });
  }
}
