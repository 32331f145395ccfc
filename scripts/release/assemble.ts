import { mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeZip } from "#bundle/zip.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { Platform } from "../executables.ts";
import {
  checksumsName,
  DESCRIPTION,
  type Description,
  PROTOCOLS,
  providerTypeOf,
  type ReleaseFile,
} from "./release.ts";
import type { Signer } from "./signer.ts";

export interface Order extends Pick<Description, "version" | "commit" | "notes"> {
  platforms: readonly Platform[];
  signer: Signer;
  /** Answers with the paths of a platform's executables. Each is named after its product. */
  build(platform: Platform, outdir: string): Promise<string[]>;
}

const LICENSE = join(import.meta.dir, "..", "..", "LICENSE");

/** Builds, packs and signs. The folder is replaced only once all of that has succeeded. */
export async function assembleRelease(directory: string, order: Order): Promise<void> {
  mkdirSync(dirname(directory), { recursive: true });
  const workshop = mkdtempSync(join(dirname(directory), ".draft-"));
  try {
    const draft = new Draft(join(workshop, "release"), order);
    for (const platform of order.platforms) {
      const outdir = join(workshop, platform);
      mkdirSync(outdir);
      for (const executable of await order.build(platform, outdir)) await draft.pack(executable, platform);
      rmSync(outdir, { recursive: true });
    }
    await draft.seal();
    rmSync(directory, { recursive: true, force: true });
    renameSync(draft.directory, directory);
  } finally {
    rmSync(workshop, { recursive: true, force: true });
  }
}

class Draft {
  readonly #filesByProduct = new Map<string, ReleaseFile[]>();

  constructor(
    readonly directory: string,
    private readonly order: Order,
  ) {}

  async pack(executable: string, platform: string): Promise<void> {
    const { version } = this.order;
    const product = basename(executable, ".exe");
    const extension = platform.startsWith("windows_") ? ".exe" : "";
    const path = providerTypeOf(product) ? `${product}_v${version}${extension}` : product;
    const zip = await writeZip([
      { path, content: await Bun.file(executable).bytes(), executable: true },
      { path: "LICENSE", content: await Bun.file(LICENSE).bytes(), executable: false },
    ]);
    await this.#add(product, { name: `${product}_${version}_${platform}.zip`, platform }, zip);
  }

  async seal(): Promise<void> {
    const { version, commit, notes, signer } = this.order;
    for (const [product, files] of this.#filesByProduct) {
      if (providerTypeOf(product)) {
        const manifest = JSON.stringify({ version: 1, metadata: { protocol_versions: PROTOCOLS } });
        await this.#add(product, { name: `${product}_${version}_manifest.json` }, `${manifest}\n`);
      }
      const checksums = files.map(({ name, sha256 }) => `${sha256}  ${name}\n`).join("");
      const name = checksumsName(product, version);
      await this.#add(product, { name }, checksums);
      await this.#add(product, { name: `${name}.sig` }, signer.sign(checksums));
    }
    const { publicKey } = signer;
    await this.#add("sless", { name: `sless_${version}_public-key.asc` }, publicKey.armor);

    const products = [...this.#filesByProduct].map(([name, files]) => ({ name, files }));
    const description: Description = { version, commit, notes, publicKey, products };
    await Bun.write(join(this.directory, DESCRIPTION), `${JSON.stringify(description, null, 2)}\n`);
  }

  async #add(
    product: string,
    file: Omit<ReleaseFile, "sha256">,
    content: string | Uint8Array,
  ): Promise<void> {
    await Bun.write(join(this.directory, file.name), content);
    const files = this.#filesByProduct.get(product) ?? [];
    this.#filesByProduct.set(product, files);
    files.push({ ...file, sha256: sha256Hex(content) });
  }
}
