import { join } from "node:path";
import { z } from "zod";
import { messageOf, Problem } from "#support/problem.ts";
import type { Release } from "./release.ts";

const giteaTag = z.object({ commit: z.object({ sha: z.string() }) });
const giteaRelease = z.object({
  id: z.int(),
  draft: z.boolean(),
  assets: z.array(z.object({ id: z.int(), name: z.string() })),
});

/** The files go to a draft, which only the repository's writers see, and which a second run takes up. */
export async function publishToGitea(release: Release, repository: URL, token: string): Promise<void> {
  const { version, commit, notes, directory, products } = release;
  const api = new RepositoryApi(repository, token);
  const tag = `v${version}`;

  // Gitea would make a missing tag itself, from its default branch.
  const tagged = await api.find(`tags/${tag}`, giteaTag);
  if (!tagged) {
    throw new Problem(
      "not_found",
      `${repository} has no tag ${tag}, or the token cannot see it. Push it first.`,
    );
  }
  if (tagged.commit.sha !== commit) {
    throw new Problem("conflict", `${tag} is ${tagged.commit.sha} in Gitea, but ${commit} was built.`);
  }

  const fields = { tag_name: tag, name: tag, body: notes, prerelease: version.includes("-"), draft: true };
  const draft =
    (await api.find(`releases/tags/${tag}`, giteaRelease)) ??
    giteaRelease.parse(await (await api.send("POST", "releases", fields)).json());
  if (!draft.draft)
    throw new Problem("already_exists", `${version} is already published. Tag a new version.`);

  const assets = `releases/${draft.id}/assets`;
  for (const { id, name } of draft.assets) {
    if (products.some((product) => name.startsWith(`${product.name}_${version}_`))) {
      await api.send("DELETE", `${assets}/${id}`);
    }
  }
  for (const { name } of products.flatMap(({ files }) => files)) {
    const form = new FormData();
    form.set("attachment", Bun.file(join(directory, name)), name);
    await api.send("POST", `${assets}?name=${name}`, form);
  }
  await api.send("PATCH", `releases/${draft.id}`, { draft: false });
}

class RepositoryApi {
  readonly #base: string;

  constructor(
    repository: URL,
    private readonly token: string,
  ) {
    const [, root, name] = /^(.*)\/([^/]+\/[^/]+?)(?:\.git)?\/?$/.exec(repository.pathname) ?? [];
    if (!name) throw new Problem("invalid", "Name a repository, as in https://git.example.com/owner/name.");
    this.#base = `${repository.origin}${root}/api/v1/repos/${name}`;
  }

  async find<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    const response = await this.#request("GET", path);
    if (response.status === 404) return undefined;
    if (!response.ok) throw await refusal(`GET ${path}`, response);
    return schema.parse(await response.json());
  }

  async send(method: string, path: string, body?: object): Promise<Response> {
    const response = await this.#request(method, path, body);
    if (!response.ok) throw await refusal(`${method} ${path}`, response);
    return response;
  }

  async #request(method: string, path: string, body?: object): Promise<Response> {
    const isForm = body instanceof FormData;
    try {
      return await fetch(`${this.#base}/${path}`, {
        method,
        headers: {
          authorization: `token ${this.token}`,
          ...(!isForm && { "content-type": "application/json" }),
        },
        body: isForm ? body : JSON.stringify(body),
        // Following one would turn a write into a GET that succeeds.
        redirect: "manual",
      });
    } catch (cause) {
      throw new Problem("unavailable", `Cannot reach ${this.#base}: ${messageOf(cause)}`);
    }
  }
}

async function refusal(request: string, response: Response): Promise<Problem> {
  const detail = response.headers.get("location") ?? (await response.text()).trim().slice(0, 500);
  return new Problem("bad_gateway", `Gitea answered ${response.status} to ${request}: ${detail}`);
}
