import { accessSync, constants, mkdtempSync, readdirSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "./own-files.ts";

/**
 * Makes relative paths work as they do on a laptop, for reading and for new files. Where the code's folder is
 * read-only, the working directory is a scratch folder with a link to each of its entries.
 */
export function enterWorkingFolder(): void {
  try {
    accessSync(root, constants.W_OK);
    process.chdir(root);
  } catch {
    const scratch = mkdtempSync(join(tmpdir(), "code-"));
    for (const name of readdirSync(root)) symlinkSync(join(root, name), join(scratch, name));
    process.chdir(scratch);
  }
}
