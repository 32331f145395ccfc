import { DataDirectory } from "#app/data-directory.ts";
import { LocalTokens } from "#auth/local-tokens.ts";
import { parseDuration } from "#support/duration.ts";
import { Problem } from "#support/problem.ts";
import { say } from "./output.ts";

export async function printToken(
  sub: string,
  { dataDir, ttl }: { dataDir?: string; ttl: string },
): Promise<void> {
  const lifetimeMs = parseDuration(ttl);
  if (!lifetimeMs) throw new Problem("invalid", `--ttl: "${ttl}" is not a duration, such as 12h or 30d.`);
  if (sub.trim() === "") throw new Problem("invalid", "The subject must not be empty.");
  say(await new LocalTokens(new DataDirectory(dataDir).signingKey()).issue(sub, lifetimeMs));
}
