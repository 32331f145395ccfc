// Where things are. sless runs from a checkout, as the npm package's bundle, or as a standalone executable.
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };

/** A release's build defines this, from the git tag. */
declare const RELEASE_VERSION: string | undefined;

/** The build of `checkoutExecutable` defines this. */
declare const CHECKOUT_ROOT: string | undefined;

export const VERSION: string = typeof RELEASE_VERSION === "string" ? RELEASE_VERSION : manifest.version;

/** This machine, as Terraform names it. */
export const hostPlatform = `${process.platform}_${process.arch.replace("x64", "amd64")}`;

export const providerNames = ["fission", "sless"];

const isSource = !Bun.isStandaloneExecutable && import.meta.file.endsWith(".ts");

export const isCheckout = isSource || typeof CHECKOUT_ROOT === "string";

const root = typeof CHECKOUT_ROOT === "string" ? CHECKOUT_ROOT : join(import.meta.dir, "..", "..");

/** The web console, built. The package and the standalone executable have it beside their code. */
export const consoleDirectory = join(isCheckout ? join(root, "dist") : import.meta.dir, "console");

/** A provider as the npm package has it: JavaScript, since the package is the same for every platform. */
export function providerBundle(name: string): string {
  return join(import.meta.dir, `terraform-provider-${name}.js`);
}

/** In a checkout. */
export const examplesDirectory = join(root, "examples");

/** Where `npm run build` leaves a provider's executable. */
export function providerExecutable(name: string): string {
  return join(root, "dist", `terraform-provider-${name}`);
}

/** Where `npm run build -- sless` leaves the standalone executable. */
export const slessExecutable = join(root, "dist", "sless");

/** Where `npm run build -- sless-checkout` leaves an executable that acts as the source does, and starts sooner. */
export const checkoutExecutable = join(root, "dist", "sless-checkout");

/** Where `npm run build -- package` leaves what the npm package holds. */
export const packageDirectory = join(root, "dist", "package");

/** Where `npm run build -- base-images` leaves what the pods driver's base images hold. */
export const baseImagesDirectory = join(root, "dist", "base-images");
