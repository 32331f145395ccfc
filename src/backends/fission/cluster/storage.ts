import type { ArchiveStore } from "#backends/fission/archives.ts";
import { parseJson } from "#support/json.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { Endpoint, EndpointRequest } from "./endpoint.ts";
import type { Installation } from "./installation.ts";
import { Signer } from "./signing.ts";

const TRANSFER_MS = 10 * 60_000;

/** Fission's storagesvc. */
export class StorageService implements ArchiveStore {
  constructor(
    private readonly endpoint: Endpoint,
    private readonly installation: Installation,
  ) {}

  async put(namespace: string, bytes: Uint8Array): Promise<string> {
    const form = new FormData();
    form.set("uploadfile", new Blob([bytes]), "archive.zip");
    // The form is encoded here, not by `fetch`, because the signature covers the exact bytes.
    const encoded = new Response(form);
    const headers = {
      "content-type": encoded.headers.get("content-type") ?? "",
      "x-file-size": String(bytes.length),
    };
    const body = new Uint8Array(await encoded.arrayBuffer());
    const response = await this.#send(namespace, { method: "POST", path: "/v1/archive", headers, body });
    const text = await response.text();
    const { id } = Object(parseJson(text));
    if (!response.ok || typeof id !== "string")
      throw this.#refused(say("storage_task_store"), response, text);
    // Pods download the archive, so the URL is the in-cluster one even if we used a proxy.
    return `http://storagesvc.${this.installation.namespace}/v1/archive?id=${encodeURIComponent(id)}`;
  }

  async get(namespace: string, url: string): Promise<Uint8Array> {
    const id = archiveIdOf(url);
    if (!id) throw new Problem("not_found", coded("archive_not_in_storage"));
    const path = `/v1/archive?id=${encodeURIComponent(id)}`;
    const response = await this.#send(namespace, { method: "GET", path });
    if (response.ok) return new Uint8Array(await response.arrayBuffer());
    const text = await response.text();
    if (text.startsWith("Error retrieving item"))
      throw new Problem("not_found", coded("archive_gone_from_storage"));
    throw this.#refused(say("storage_task_read"), response, text);
  }

  async #send(namespace: string, request: EndpointRequest): Promise<Response> {
    const [master, tenancy] = await Promise.all([
      this.installation.masterKey(namespace),
      this.installation.tenancy(),
    ]);
    const signer = master && new Signer(master, "storagesvc", tenancy === "static" ? undefined : namespace);
    const headers = {
      ...request.headers,
      ...signer?.headersFor({ ...request, bodySha256: sha256Hex(request.body ?? "") }),
    };
    return this.endpoint.fetch({ ...request, headers, signal: AbortSignal.timeout(TRANSFER_MS) });
  }

  #refused(task: string, { status }: Response, text: string): Problem {
    const { namespace } = this.installation;
    const said = String(Object(parseJson(text)).message ?? text)
      .slice(0, 300)
      .trim()
      .replace(/\.$/, "");
    const answer = `${status} ${said}`.trim();
    const advice =
      status === 401
        ? say("storage_wants_signature", { namespace })
        : this.endpoint.isProxied
          ? say("storage_looked_for", { namespace })
          : "";
    return new Problem("unavailable", say("storage_refused", { task, answer, advice }).trim());
  }
}

function archiveIdOf(url: string): string | undefined {
  const parsed = URL.parse(url);
  return (parsed?.pathname === "/v1/archive" && parsed.searchParams.get("id")) || undefined;
}
