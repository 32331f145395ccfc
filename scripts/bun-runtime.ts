import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";

const root = join(import.meta.dir, "..");
const cache = join(root, "node_modules", ".cache", "bun-runtimes");

/** The path of Bun's executable for a target such as `bun-darwin-x64`, from the package that the lock file pins. */
export async function bunRuntime(target: string): Promise<string> {
  const name = `@oven/${target}`;
  const lock = await Bun.file(join(root, "package-lock.json")).json();
  const { version, integrity } = lock.packages[`node_modules/${name}`];
  const runtime = join(cache, `${target}-${version}`);
  if (existsSync(runtime)) return runtime;

  mkdirSync(cache, { recursive: true });
  const scratch = mkdtempSync(join(cache, "draft-"));
  try {
    const packed = await $`npm pack --loglevel=error ${name}@${version}`.cwd(scratch).text();
    const tarball = join(scratch, packed.trim());
    if (`sha512-${createHash("sha512").update(readFileSync(tarball)).digest("base64")}` !== integrity)
      throw new Error(`${name}@${version} does not have the checksum that package-lock.json gives it.`);
    const member = `package/bin/bun${target.includes("windows") ? ".exe" : ""}`;
    await $`tar -xzf ${tarball} ${member}`.cwd(scratch);
    renameSync(join(scratch, member), runtime);
    return runtime;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
