// Builds what the npm package holds. npm runs this to pack it, and to install it from git.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

const BUN = "node_modules/.bin/bun";

// For a global install from git, npm installs none of the libraries that the build needs.
if (!existsSync(BUN)) {
  console.error(
    "sless cannot be built without its dependencies. In a checkout, run `npm ci` first.\n" +
      "To install it globally from git, run `npm pack <git URL>`, and then `npm install --global <that tarball>`.",
  );
  process.exit(1);
}
process.exit(spawnSync(BUN, ["scripts/build.ts", "package"], { stdio: "inherit" }).status ?? 1);
