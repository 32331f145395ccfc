import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };

/** A release's build defines this, from the git tag. */
declare const RELEASE_VERSION: string | undefined;

export const VERSION: string = typeof RELEASE_VERSION === "string" ? RELEASE_VERSION : manifest.version;

const root = join(import.meta.dir, "..", "..");

export const examplesDirectory = join(root, "examples");

export const providerNames = ["fission", "sless"];

/** Where `npm run build` leaves a provider's executable. */
export function providerExecutable(name: string): string {
  return join(root, "dist", `terraform-provider-${name}`);
}

/** The web console, built. A standalone executable carries it. */
export const consoleDirectory = Bun.isStandaloneExecutable
  ? join(import.meta.dir, "console")
  : join(root, "dist", "console");

/** Where `npm run build -- sless` leaves the executable of the container image. */
export const slessExecutable = join(root, "dist", "sless");

/** Where `npm run build -- base-images` leaves what the pods driver's base images hold. */
export const baseImagesDirectory = join(root, "dist", "base-images");

/** This machine, as Terraform names it. */
export const hostPlatform = `${process.platform}_${process.arch.replace("x64", "amd64")}`;
