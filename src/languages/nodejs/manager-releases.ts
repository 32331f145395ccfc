// Chooses the release of a package manager that reads the project's lock file as it is.
import type { PackageManager } from "#languages/build-order.ts";

/** Each pattern matches the lock files that its release writes. The last entry is the default. */
const RELEASES: Record<Exclude<PackageManager["name"], "npm">, [RegExp, string][]> = {
  yarn: [[/^/, "1.22.22"]],
  berry: [
    [/^__metadata:\s+version: [1-4]\b/m, "2.4.2"],
    [/^__metadata:\s+version: [56]\b/m, "3.8.7"],
    [/^__metadata:\s+version: [78]\b/m, "4.12.0"],
    [/^__metadata:\s+version: 9\b/m, "4.14.1"],
    [/^/, "4.19.0"],
  ],
  pnpm: [
    [/^lockfileVersion: '?5\.[0-3]/m, "6.35.1"],
    [/^lockfileVersion: '?5\./m, "7.33.7"],
    [/^lockfileVersion: '?6\./m, "8.15.9"],
    [/^---/, "12.30.1"],
    [/^/, "10.34.10"],
  ],
};

/** Returns undefined for npm, which is already installed. */
export function usualRelease(name: PackageManager["name"], lock: string): string | undefined {
  return name === "npm" ? undefined : RELEASES[name].find(([pattern]) => pattern.test(lock))?.[1];
}
