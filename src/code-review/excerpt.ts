// Chooses what of a tenant's code is sent to the reviewer.
import { type BundleFile, exclusionOf, task } from "#bundle/index.ts";

/** A `Bundle` satisfies this type. */
export interface ReviewedCode {
  files: readonly Pick<BundleFile, "path" | "content">[];
}

export interface Excerpt {
  files: { path: string; text: string }[];
  /** The author's own files that were omitted or truncated. */
  cut: string[];
}

const mayHoldSecrets = exclusionOf([
  ...["*.env", "*.pem", "*.key", "id_rsa", "id_ecdsa", "id_ed25519", ".ssh", ".aws"],
  ...[".netrc", ".npmrc", ".pypirc", ".pgpass", "auth.json", "credentials.json"],
]);

const DEPENDENCY = /(^|\/)(node_modules|vendor|site-packages)\/|(\.lock|-lock\.json|-lock\.yaml|go\.sum)$/;

/** The size of the delimiter lines around each file. */
const FENCE_BYTES = 80;

/** Takes the author's files before dependencies, then shallow and small files first, so data cannot displace code. */
export function excerptOf(code: ReviewedCode, budgetBytes: number): Excerpt {
  const ranked = code.files
    .filter(({ path, content }) => content.length > 0 && !mayHoldSecrets(path) && !isBinary(content))
    .map((file) => ({ ...file, isOwn: !DEPENDENCY.test(file.path), depth: file.path.split("/").length }))
    .sort((a, b) => +b.isOwn - +a.isOwn || a.depth - b.depth || a.content.length - b.content.length);

  const excerpt: Excerpt = { files: [], cut: [] };
  let left = budgetBytes;
  for (const { path, content, isOwn } of ranked) {
    left -= FENCE_BYTES + Buffer.byteLength(path);
    if (left > 0) excerpt.files.push({ path, text: new TextDecoder().decode(content.subarray(0, left)) });
    left -= content.length;
    if (left < 0 && isOwn) excerpt.cut.push(path);
  }
  return excerpt;
}

/** Goes by the share of control bytes, because a script still runs with a stray one in a comment. */
function isBinary(content: Uint8Array): boolean {
  const sample = content.subarray(0, 2048);
  const controls = sample.filter((byte) => byte < 9 || (byte > 13 && byte < 32));
  return controls.length > sample.length / 20;
}

export const takeExcerpt = task("excerpt", excerptOf);
