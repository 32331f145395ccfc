import { Problem } from "#support/problem.ts";

const NUMBER = "(0|[1-9]\\d*)";
const LABEL = "[0-9A-Za-z-]+";
export const VERSION_PATTERN = new RegExp(`^${NUMBER}\\.${NUMBER}\\.${NUMBER}(-${LABEL}(\\.${LABEL})*)?$`);

function git(checkout: string, ...args: string[]): string[] {
  if (!Bun.which("git")) throw new Problem("not_found", "A release needs git, which is not on PATH.");
  const { success, stdout, stderr } = Bun.spawnSync(["git", ...args], { cwd: checkout });
  if (!success) throw new Problem("invalid", `A release needs a git checkout: ${stderr.toString().trim()}`);
  return stdout.toString().split("\n").filter(Boolean);
}

/** The version that the checked-out commit is tagged with. */
export function taggedVersion(checkout: string): { version: string; commit: string } {
  const [commit = ""] = git(checkout, "rev-parse", "HEAD");
  const tags = git(checkout, "tag", "--points-at", "HEAD");
  const [tag, ...others] = tags.filter((name) => name.startsWith("v") && VERSION_PATTERN.test(name.slice(1)));
  if (!tag) {
    const found = tags.length > 0 ? `, only ${tags.join(", ")}` : "";
    throw new Problem(
      "invalid",
      `This commit has no version tag${found}. Tag it as in \`git tag v1.2.3\` or \`git tag v1.2.3-rc.1\`.`,
    );
  }
  if (others.length > 0) {
    throw new Problem(
      "conflict",
      `This commit has several version tags: ${[tag, ...others].join(", ")}. Remove all but one with \`git tag --delete\`.`,
    );
  }
  return { version: tag.slice(1), commit };
}

/** Untracked files count too, since a build may pick them up. */
export function requireCleanTree(checkout: string): void {
  const changes = git(checkout, "status", "--porcelain", "--untracked-files=normal");
  if (changes.length === 0) return;
  throw new Problem(
    "conflict",
    `The working tree differs from the tag. Commit or remove these:\n${changes.slice(0, 20).join("\n")}`,
  );
}
