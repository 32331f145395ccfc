// A built release is a flat folder. Its `release.json` tells the publishers what is there.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { Problem } from "#support/problem.ts";
import { validated } from "#support/validation.ts";
import { VERSION_PATTERN } from "./tag.ts";

export const DESCRIPTION = "release.json";
export const PROTOCOLS = ["6.0"];

const fileName = z.string().regex(/^\w[\w.-]*$/);

const product = z.object({
  /** `sless`, or `terraform-provider-<type>`. */
  name: fileName,
  /** Its archives have a platform. */
  files: z.array(z.object({ name: fileName, sha256: z.string(), platform: fileName.optional() })),
});

const description = z.object({
  version: z.string().regex(VERSION_PATTERN),
  commit: z.string(),
  notes: z.string(),
  publicKey: z.object({ id: z.string(), armor: z.string() }),
  products: z.array(product),
});

export type Product = z.infer<typeof product>;
export type ReleaseFile = Product["files"][number];
export type Description = z.infer<typeof description>;
export type Release = Description & { directory: string };

/** `fission` for `terraform-provider-fission`, and nothing for what is no provider. */
export function providerTypeOf(productName: string): string | undefined {
  return /^terraform-provider-(.+)$/.exec(productName)?.[1];
}

export function checksumsName(productName: string, version: string): string {
  return `${productName}_${version}_SHA256SUMS`;
}

export async function sha256OfFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of Bun.file(path).stream()) hash.update(chunk);
  return hash.digest("hex");
}

/** Checks every file, since what is published cannot be replaced. */
export async function readRelease(directory: string): Promise<Release> {
  const json = await Bun.file(join(directory, DESCRIPTION))
    .json()
    .catch(() => {
      throw new Problem("not_found", `${directory} holds no release. Run \`npm run release\` first.`);
    });
  const release = { ...validated(description, json), directory };
  for (const { name, sha256 } of release.products.flatMap(({ files }) => files)) {
    if ((await sha256OfFile(join(directory, name)).catch(() => undefined)) === sha256) continue;
    throw new Problem("invalid", `${name} is missing, or has changed since it was built. Build it again.`);
  }
  return release;
}
