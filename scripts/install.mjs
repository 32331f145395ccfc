// Installs the dependencies when they are missing or older than the lock file. This runs before Bun
// exists, which is why it is JavaScript for Node.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const stampFile = "node_modules/.installed-from";
const lockDigest = createHash("sha256").update(readFileSync("package-lock.json")).digest("hex");

if (!existsSync(stampFile) || readFileSync(stampFile, "utf8") !== lockDigest) {
  // Bun's install script puts its executable in place. Standard output is kept for the command that follows.
  const flags = ["--include=dev", "--ignore-scripts=false", "--no-audit", "--no-fund", "--loglevel=error"];
  console.error("Installing dependencies…");
  const { status } = spawnSync("npm", ["ci", ...flags], { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(stampFile, lockDigest);
}
