export interface Reference {
  host: string;
  repository: string;
  /** A tag or a digest. */
  version: string;
}

export const DOCKER_HUB = "docker.io";

const HUB_NAMES = [DOCKER_HUB, "index.docker.io", "registry-1.docker.io", "registry.hub.docker.com"];

/** As Docker reads a name: its first part is a host only if it looks like one. */
export function parseReference(image: string): Reference {
  const [, name = "", tag, digest] = /^(.*?)(?::([\w][\w.-]*))?(?:@(\w+:\w+))?$/.exec(image) ?? [];
  const version = digest ?? tag ?? "latest";
  const [, host, repository] = /^(localhost|[^/.:]*[.:][^/]*)\/(.+)$/.exec(name) ?? [];
  if (host && repository && !HUB_NAMES.includes(host)) return { host, repository, version };
  const path = repository ?? name;
  return { host: DOCKER_HUB, repository: path.includes("/") ? path : `library/${path}`, version };
}

export function hostOf(registry: string): string {
  return parseReference(`${registry}/image`).host;
}

/** Docker Hub has nothing below an account's repositories, so there the rest of the path becomes a prefix. */
export function repositoryIn(registry: string, name: string): string {
  if (hostOf(registry) !== DOCKER_HUB) return `${registry}/${name}`;
  const [, account, ...rest] = registry.split("/");
  return `${DOCKER_HUB}/${account}/${[...rest, name].join("-")}`;
}

/** Where a registry's API is. */
export function apiHostOf(host: string): string {
  return host === DOCKER_HUB ? "registry-1.docker.io" : host;
}

/** The key under which crane and the kubelet both look for a registry's login. */
export function loginKeyOf(host: string): string {
  return host === DOCKER_HUB ? "https://index.docker.io/v1/" : host;
}
