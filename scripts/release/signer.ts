import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Problem } from "#support/problem.ts";

export interface Signer {
  publicKey: { id: string; armor: string };
  /** A detached signature in binary form, the only one that Terraform reads. */
  sign(text: string): Uint8Array;
}

/** Signs once at the start, so that a wrong key or passphrase is found before anything is built. */
export function openSigner(privateKey: string, passphrase = ""): Signer {
  if (!Bun.which("gpg")) throw new Problem("not_found", "Signing needs gpg (apt-get install gnupg).");
  using keyring = new Keyring(privateKey);
  const publicKey = keyring.publicKey();
  keyring.sign("", passphrase);
  return {
    publicKey,
    sign(text) {
      using keyring = new Keyring(privateKey);
      return keyring.sign(text, passphrase);
    },
  };
}

/** A GnuPG home that holds one key, for a moment. Secrets reach gpg on its standard input. */
class Keyring {
  readonly #home = mkdtempSync(join(tmpdir(), "gpg-"));

  constructor(privateKey: string) {
    // gpg's complaints are left out, since they quote the lines that it cannot parse.
    if (this.#gpg(["--import"], privateKey).success) return;
    this[Symbol.dispose]();
    throw new Problem("invalid", "The signing key is not what `gpg --armor --export-secret-keys` writes.");
  }

  publicKey(): Signer["publicKey"] {
    const listing = this.#gpg(["--list-secret-keys", "--with-colons"]).stdout.toString();
    const ids = listing.split("\n").flatMap((line) => (line.startsWith("sec:") ? line.split(":")[4] : []));
    const [id] = ids;
    if (!id || ids.length > 1) {
      throw new Problem("invalid", `The signing key must hold one private key, and holds ${ids.length}.`);
    }
    return { id, armor: this.#gpg(["--armor", "--export", id]).stdout.toString() };
  }

  sign(text: string, passphrase: string): Uint8Array {
    const document = join(this.#home, "document");
    writeFileSync(document, text);
    const unlock = ["--pinentry-mode", "loopback", "--passphrase-fd", "0"];
    const signed = this.#gpg([...unlock, "--output", "-", "--detach-sign", document], `${passphrase}\n`);
    if (signed.success) return signed.stdout;
    const cause = signed.stderr.toString().trim();
    const advice = /passphrase/i.test(cause) ? ". Set SLESS_RELEASE_GPG_PASSPHRASE to the key's." : "";
    throw new Problem("invalid", `Cannot sign: ${cause}${advice}`);
  }

  [Symbol.dispose](): void {
    Bun.spawnSync(["gpgconf", "--homedir", this.#home, "--kill", "gpg-agent"]);
    rmSync(this.#home, { recursive: true, force: true });
  }

  #gpg(args: string[], input = ""): Bun.SyncSubprocess<"pipe", "pipe"> {
    return Bun.spawnSync(["gpg", "--homedir", this.#home, "--batch", "--quiet", ...args], {
      stdin: Buffer.from(input),
      env: { PATH: process.env.PATH },
    });
  }
}
