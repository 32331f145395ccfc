// Passes on the user's settings that a build needs to reach a registry, without credentials.
import { existsSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import type { MountSet } from "#support/mount-set.ts";

export type Settings = Record<string, string | undefined>;

const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];
const AUTHORITIES = [
  ...["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"],
  ...["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"],
];

/** Returns a build's variables: the machine's proxies and CA certificates, and a package manager's `own` settings. */
export function networkVariables(mounts: MountSet, own: Settings): Record<string, string> {
  const names = [...PROXIES, ...PROXIES.map((name) => name.toLowerCase()), ...AUTHORITIES];
  const settings = { ...Object.fromEntries(names.map((name) => [name, process.env[name]])), ...own };
  const variables: Record<string, string> = {};
  for (const [name, value] of Object.entries(settings)) {
    if (!value) continue;
    const words = existsSync(value) ? [value] : value.trim().split(/\s+/);
    variables[name] = words.map((word) => translate(mounts, word)).join(" ");
  }
  return variables;
}

function translate(mounts: MountSet, word: string): string {
  const path = word.replace(/^file:\/\//, "");
  if (!isAbsolute(path) || !existsSync(path)) return withoutCredentials(word);
  // This folder holds relative symlinks, so it must stay at its own path.
  if (path === "/etc/ssl/certs") return word;
  return word.replace(path, () =>
    mounts.expose(path, `/opt/sless/settings/${mounts.entries.length}/${basename(path)}`),
  );
}

function withoutCredentials(url: string): string {
  return url.replace(/^([a-z\d+]+:\/\/)?.*[^/]@/i, "$1").replace(/\?.*/, "");
}
