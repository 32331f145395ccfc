import { coded } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";

export interface Login {
  username: string;
  password: string;
}

export interface Reference {
  host: string;
  repository: string;
  /** A tag or a digest. */
  version: string;
}

const MANIFESTS = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");
const TIMEOUT_MS = 20_000;

/** As Docker reads a name: its first part is a host only if it looks like one. */
export function parseReference(image: string): Reference {
  const [, name = "", tag, digest] = /^(.*?)(?::([\w][\w.-]*))?(?:@(\w+:\w+))?$/.exec(image) ?? [];
  const version = digest ?? tag ?? "latest";
  const [, host, repository] = /^(localhost|[^/.:]*[.:][^/]*)\/(.+)$/.exec(name) ?? [];
  if (host && repository && host !== "docker.io") return { host, repository, version };
  const path = repository ?? name;
  return { host: "index.docker.io", repository: path.includes("/") ? path : `library/${path}`, version };
}

/** Looks images up. The login is sent to the installation's own registry and to no other. */
export class Registry {
  constructor(private readonly own: { host: string; isInsecure: boolean; login?: Login }) {}

  /** The image's name with its digest in place of its tag, or nothing if there is no such image. */
  async pin(image: string): Promise<string | undefined> {
    const { host, repository, version } = parseReference(image);
    if (version.includes(":")) return `${host}/${repository}@${version}`;
    const isOwn = host === this.own.host;
    const url = `${isOwn && this.own.isInsecure ? "http" : "https"}://${host}/v2/${repository}/manifests/${version}`;
    const response = await headOf(url, isOwn ? this.own.login : undefined).catch((error) => {
      throw new Problem("unavailable", coded("registry_unreachable", { host, cause: messageOf(error) }));
    });
    if (response.status === 404) return undefined;
    const digest = response.headers.get("docker-content-digest");
    if (response.ok && digest) return `${host}/${repository}@${digest}`;
    throw new Problem(
      "unavailable",
      coded("registry_answered", { host, status: response.status, repository }),
    );
  }
}

async function headOf(url: string, login: Login | undefined): Promise<Response> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const ask = (more?: object): Promise<Response> =>
    fetch(url, { method: "HEAD", headers: { accept: MANIFESTS, ...more }, signal });
  const response = await ask();
  if (response.status !== 401) return response;

  const basic = login && { authorization: basicOf(login) };
  const challenge = response.headers.get("www-authenticate") ?? "";
  if (!/^bearer /i.test(challenge)) return ask(basic);
  const { realm = "", ...query } = Object.fromEntries(
    challenge.matchAll(/(\w+)="([^"]*)"/g).map(([, name, value]) => [name, value]),
  );
  const granted = await fetch(`${realm}?${new URLSearchParams(query)}`, { headers: { ...basic }, signal });
  if (!granted.ok) return response;
  const { token, access_token } = Object(await granted.json());
  return ask({ authorization: `Bearer ${token ?? access_token}` });
}

function basicOf({ username, password }: Login): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}
