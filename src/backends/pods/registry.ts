import { coded } from "#support/messages/index.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { apiHostOf, hostOf, parseReference, type Reference } from "./image-names.ts";
import type { Login, PodsSettings } from "./settings.ts";

const MANIFESTS = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");
const TIMEOUT_MS = 20_000;

interface Answer {
  response: Response;
  /** Docker Hub accepts a login, and then refuses it a repository that does not exist yet. */
  isMissing: boolean;
}

/** A client of the distribution API. The login is sent to the installation's own registry and to no other. */
export class Registry {
  constructor(private readonly own: Pick<PodsSettings, "registry" | "isRegistryInsecure" | "pushLogin">) {}

  /** The image's name with its digest in place of its tag, or nothing if there is no such image. */
  async pin(image: string): Promise<string | undefined> {
    const reference = parseReference(image);
    const { host, repository, version } = reference;
    const { response, isMissing } = await this.#ask(reference, "HEAD", `manifests/${version}`);
    // A digest of ours comes from a push, so its repository did exist.
    if (isMissing && !(version.includes(":") && (await this.#hasLostAccess(reference, response))))
      return undefined;
    const digest = version.includes(":") ? version : response.headers.get("docker-content-digest");
    if (response.ok && digest) return `${host}/${repository}@${digest}`;
    throw unexpected(reference, response);
  }

  /** A refusal by our own registry means that something is missing only if the login could push it. */
  async #hasLostAccess({ host, repository }: Reference, { status }: Response): Promise<boolean> {
    if (status === 404 || host !== hostOf(this.own.registry)) return false;
    return (await this.tryPush(`${host}/${repository}`)) !== undefined;
  }

  /** Whether it can be pulled with no login. */
  async isPublic(image: string): Promise<boolean> {
    const reference = parseReference(image);
    const path = `manifests/${reference.version}`;
    return (await this.#ask(reference, "HEAD", path, { isAnonymous: true })).response.ok;
  }

  async tagsOf(repository: string): Promise<string[]> {
    const reference = parseReference(repository);
    const tags: string[] = [];
    for (let query: string | undefined = ""; query !== undefined; ) {
      const { response, isMissing }: Answer = await this.#ask(reference, "GET", `tags/list${query}`);
      if (isMissing && !(await this.#hasLostAccess(reference, response))) break;
      if (!response.ok) throw unexpected(reference, response);
      tags.push(...(Object(await response.json()).tags ?? []));
      query = /<[^>?]*(\?[^>]*)>; *rel="?next/.exec(response.headers.get("link") ?? "")?.[1];
    }
    return tags;
  }

  /** Begins an upload, and cancels it. Resolves to the status with which the registry refuses, if it does. */
  async tryPush(repository: string): Promise<number | undefined> {
    const reference = parseReference(repository);
    const { response } = await this.#ask(reference, "POST", "blobs/uploads/");
    if (response.status >= 500) throw unexpected(reference, response);
    if (!response.ok) return response.status;
    const upload = /blobs\/uploads\/.+/.exec(response.headers.get("location") ?? "")?.[0];
    if (upload) await this.#ask(reference, "DELETE", upload);
    return undefined;
  }

  /** Takes an image by its digest. Resolves to the status with which the registry refuses, if it does. */
  async remove(image: string): Promise<number | undefined> {
    const reference = parseReference(image);
    const { response } = await this.#ask(reference, "DELETE", `manifests/${reference.version}`);
    const { ok, status } = response;
    if (ok || status === 404) return undefined;
    if (status === 501 || (status < 500 && status !== 429)) return status;
    throw unexpected(reference, response);
  }

  #ask(
    { host, repository }: Reference,
    method: string,
    path: string,
    { isAnonymous = false } = {},
  ): Promise<Answer> {
    const isOwn = host === hostOf(this.own.registry);
    const scheme = isOwn && this.own.isRegistryInsecure ? "http" : "https";
    const url = `${scheme}://${apiHostOf(host)}/v2/${repository}/${path}`;
    return send(method, url, isOwn && !isAnonymous ? this.own.pushLogin : undefined).catch((error) => {
      throw new Problem("unavailable", coded("registry_unreachable", { host, cause: messageOf(error) }));
    });
  }
}

function unexpected({ host, repository }: Reference, { status }: Response): Problem {
  return new Problem("unavailable", coded("registry_answered", { host, status, repository }));
}

async function send(method: string, url: string, login: Login | undefined): Promise<Answer> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const ask = async (more?: object, missing = [404]): Promise<Answer> => {
    const response = await fetch(url, { method, headers: { accept: MANIFESTS, ...more }, signal });
    return { response, isMissing: missing.includes(response.status) };
  };
  const first = await ask();
  if (first.response.status !== 401) return first;

  const basic = login && { authorization: `Basic ${credentialsOf(login)}` };
  const challenge = first.response.headers.get("www-authenticate") ?? "";
  if (!/^bearer /i.test(challenge)) return basic ? ask(basic) : first;
  const granted = await fetch(tokenUrlOf(challenge), { headers: { ...basic }, signal });
  if (!granted.ok) return { response: granted, isMissing: false };
  const { token, access_token } = Object(await granted.json());
  return ask({ authorization: `Bearer ${token || access_token}` }, [401, 403, 404]);
}

function tokenUrlOf(challenge: string): URL {
  const { realm, service, scope } = Object.fromEntries(
    challenge.matchAll(/(\w+)="([^"]*)"/g).map(([, name, value]) => [name, value]),
  );
  const url = new URL(realm);
  for (const [name, value] of Object.entries({ service, scope }))
    if (value) url.searchParams.set(name, value);
  return url;
}

export function credentialsOf({ username, password }: Login): string {
  return Buffer.from(`${username}:${password}`).toString("base64");
}
