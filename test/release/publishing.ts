import { expect } from "bun:test";
import { join } from "node:path";
import { hostPlatform } from "#app/assets.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { assembleRelease, type Order } from "../../scripts/release/assemble.ts";
import { openSigner, type Signer } from "../../scripts/release/signer.ts";

export async function run(command: string[], cwd: string, variables: Record<string, string> = {}) {
  const env = { PATH: process.env.PATH, HOME: scratchDirectory(), ...variables };
  const child = Bun.spawn(command, { cwd, env, stderr: "pipe" });
  const [status, stdout, stderr] = await Promise.all([
    child.exited,
    child.stdout.text(),
    child.stderr.text(),
  ]);
  return { status, stdout, output: stdout + stderr };
}

export async function succeed(command: string[], cwd: string, variables?: Record<string, string>) {
  const { status, stdout, output } = await run(command, cwd, variables);
  expect(status, output).toBe(0);
  return stdout.trim();
}

/** `npm run release -- publish …`. */
export function publish(args: string[], variables?: Record<string, string>) {
  return run([process.execPath, "scripts/release/main.ts", "publish", ...args], repositoryRoot, variables);
}

/** RSA with a passphrase, as the manual has it. Its derivation is cheapened to save time. */
export async function generateKey(passphrase = "") {
  const home = scratchDirectory({ passphrase, "gpg-agent.conf": "s2k-count 65536\n" });
  const gpg = ["gpg", "--batch", "--pinentry-mode", "loopback", "--passphrase-file", "passphrase"];
  const inHome = (...command: string[]) => succeed(command, home, { GNUPGHOME: home });
  await inHome(...gpg, "--quick-generate-key", "Tests <tests@example.com>", "rsa2048", "sign", "never");
  const key = await inHome(...gpg, "--armor", "--export-secret-keys");
  await inHome("gpgconf", "--kill", "gpg-agent");
  return key;
}

let signer: Promise<Signer> | undefined;

/** A signed release. Unless told how to build them, its executables are a few bytes that differ every time. */
export async function smallRelease(version: string, order: Partial<Order> = {}) {
  signer ??= generateKey().then((key) => openSigner(key));
  const directory = join(scratchDirectory(), version);
  await assembleRelease(directory, {
    version,
    commit: "",
    notes: `Notes on ${version}`,
    platforms: [hostPlatform],
    signer: await signer,
    async build(platform, outdir) {
      const providers = ["terraform-provider-fission", "terraform-provider-sless"];
      const names = platform.startsWith("windows")
        ? providers.map((name) => `${name}.exe`)
        : [...providers, "sless"];
      for (const name of names) await Bun.write(join(outdir, name), crypto.randomUUID());
      return names.map((name) => join(outdir, name));
    },
    ...order,
  });
  return directory;
}
