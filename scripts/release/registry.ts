// Terraform's provider registry protocol, as static files.
import { extname, join } from "node:path";
import { z } from "zod";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { checksumsName, PROTOCOLS, type Product, providerTypeOf, type Release } from "./release.ts";
import type { Site } from "./sites.ts";

const DISCOVERY = ".well-known/terraform.json";
const PROVIDERS = "v1/providers";

const MEDIA_TYPES: Record<string, string> = {
  ".json": "application/json",
  ".zip": "application/zip",
  ".sig": "application/octet-stream",
};

const discoveryDocument = z.looseObject({ "providers.v1": z.string().optional() });
const versionsDocument = z.looseObject({ versions: z.array(z.looseObject({ version: z.string() })) });

/**
 * Terraform learns of a version from a provider's `versions`, so those are written last. Until then nothing
 * refers to the other files, and a publish that was cut off may write them again.
 */
export async function publishToRegistry(release: Release, site: Site, namespace: string): Promise<void> {
  if (!/^[a-z0-9]+(-[a-z0-9]+)*$/.test(namespace)) {
    throw new Problem("invalid", "A namespace is lower-case letters and digits, with single dashes between.");
  }
  const registry = new Registry(release, site, namespace);
  const services = await registry.services();
  const providers = release.products.filter(({ name }) => providerTypeOf(name));
  const isListed = await Promise.all(providers.map((provider) => registry.lists(provider)));
  const unlisted = providers.filter((_, index) => !isListed[index]);

  if (unlisted.length === 0) {
    throw new Problem("already_exists", `${release.version} is already published. Tag a new version.`);
  }
  if (unlisted.length === providers.length) {
    for (const product of release.products) await registry.upload(product);
    await registry.writeJson(DISCOVERY, services);
  } else {
    for (const provider of providers) await registry.requireUploaded(provider);
  }
  for (const provider of unlisted) await registry.list(provider);
}

class Registry {
  constructor(
    private readonly release: Release,
    private readonly site: Site,
    private readonly namespace: string,
  ) {}

  /** The discovery document as it should be. Whatever else the host offers stays in it. */
  async services(): Promise<object> {
    const ours = `/${PROVIDERS}/`;
    const services = await this.#readJson(DISCOVERY, discoveryDocument);
    const present = services?.["providers.v1"] ?? ours;
    if (present !== ours) {
      throw new Problem("conflict", `${DISCOVERY} already names another provider registry, at ${present}.`);
    }
    return { ...services, "providers.v1": ours };
  }

  async lists(provider: Product): Promise<boolean> {
    const { versions } = await this.#index(provider);
    return versions.some(({ version }) => version === this.release.version);
  }

  async upload(product: Product): Promise<void> {
    const { directory, version, publicKey } = this.release;
    const folder = `${this.#folderOf(product)}/${version}`;
    const checksums = checksumsName(product.name, version);
    for (const { name, sha256, platform } of product.files) {
      const content = await Bun.file(join(directory, name)).bytes();
      await this.site.write(`${folder}/${name}`, content, MEDIA_TYPES[extname(name)] ?? "text/plain");
      if (!platform || !providerTypeOf(product.name)) continue;

      const [os, arch] = platform.split("_");
      // The URLs are relative to this document, so the registry can move to another host.
      await this.writeJson(`${folder}/download/${os}/${arch}`, {
        protocols: PROTOCOLS,
        os,
        arch,
        filename: name,
        shasum: sha256,
        download_url: `../../${name}`,
        shasums_url: `../../${checksums}`,
        shasums_signature_url: `../../${checksums}.sig`,
        signing_keys: { gpg_public_keys: [{ key_id: publicKey.id, ascii_armor: publicKey.armor }] },
      });
    }
  }

  /** Once one provider is listed, the version's files are final. Only the same build may list the other. */
  async requireUploaded(provider: Product): Promise<void> {
    const { version } = this.release;
    const checksums = checksumsName(provider.name, version);
    const stored = await this.site.read(`${this.#folderOf(provider)}/${version}/${checksums}`);
    if (sha256Hex(stored ?? "") === provider.files.find(({ name }) => name === checksums)?.sha256) return;
    throw new Problem(
      "already_exists",
      `Another build of ${version} is partly published. Publish that build again, or tag a new version.`,
    );
  }

  async list(provider: Product): Promise<void> {
    const platforms = provider.files.flatMap(({ platform }) => {
      const [os, arch] = platform?.split("_") ?? [];
      return os ? { os, arch } : [];
    });
    const index = await this.#index(provider);
    index.versions.push({ version: this.release.version, protocols: PROTOCOLS, platforms });
    await this.writeJson(`${this.#folderOf(provider)}/versions`, index);
  }

  writeJson(path: string, document: object): Promise<void> {
    return this.site.write(path, Buffer.from(`${JSON.stringify(document, null, 2)}\n`), "application/json");
  }

  #folderOf({ name }: Product): string {
    const type = providerTypeOf(name);
    return type ? `${PROVIDERS}/${this.namespace}/${type}` : `downloads/${this.namespace}`;
  }

  async #index(provider: Product): Promise<z.infer<typeof versionsDocument>> {
    const path = `${this.#folderOf(provider)}/versions`;
    return (await this.#readJson(path, versionsDocument)) ?? { versions: [] };
  }

  async #readJson<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const text = await this.site.read(path);
    if (text === undefined) return undefined;
    try {
      return schema.parse(JSON.parse(text));
    } catch (cause) {
      throw new Problem("invalid", `${path} in the registry is damaged. Mend it, and publish again.`, {
        cause,
      });
    }
  }
}
