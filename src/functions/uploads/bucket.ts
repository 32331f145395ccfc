import { S3Client } from "bun";
import { pause } from "#support/async.ts";
import { coded, say } from "#support/messages/index.ts";
import { ignoring, Problem, systemCodeOf } from "#support/problem.ts";
import { checkedKey, checkedPrefix, noSuchUpload } from "./keys.ts";
import type { Uploads } from "./uploads.ts";

export interface BucketOptions {
  endpoint: string;
  bucket: string;
  region?: string;
  accessKey: string;
  secretKey: string;
  /** For each request. */
  timeoutMs?: number;
}

const adviceByCode: Record<string, string> = {
  NoSuchBucket: say("bucket_advice_create"),
  InvalidAccessKeyId: say("bucket_advice_access_key"),
  SignatureDoesNotMatch: say("bucket_advice_secret_key"),
  AuthorizationHeaderMalformed: say("bucket_advice_region"),
  AccessDenied: say("bucket_advice_rights"),
};

/** Uploads in an S3 bucket, which must exist. */
export class UploadBucket implements Uploads {
  readonly #client: S3Client;
  readonly #timeoutMs: number;

  constructor({ endpoint, bucket, region, accessKey, secretKey, timeoutMs = 60_000 }: BucketOptions) {
    this.#client = new S3Client({
      endpoint,
      bucket,
      region,
      accessKeyId: accessKey,
      secretAccessKey: secretKey,
    });
    this.#timeoutMs = timeoutMs;
  }

  async put(key: string, bytes: Uint8Array): Promise<void> {
    await this.#answerTo(key, this.#client.write(checkedKey(key), bytes, { type: "application/zip" }));
  }

  async get(key: string): Promise<Uint8Array> {
    return this.#answerTo(key, this.#client.file(checkedKey(key)).bytes());
  }

  async delete(key: string): Promise<void> {
    await this.#remove(checkedKey(key));
  }

  async deleteAll(prefix: string): Promise<void> {
    checkedPrefix(prefix);
    let continuationToken: string | undefined;
    do {
      const page = await this.#answerTo(
        prefix,
        this.#client.list({ prefix, continuationToken, maxKeys: 50 }),
      );
      await Promise.all((page.contents ?? []).map(({ key }) => this.#remove(key)));
      continuationToken = page.isTruncated ? page.nextContinuationToken : undefined;
    } while (continuationToken);
  }

  /** A URL from which anyone can download this one upload, for so long. */
  presign(key: string, seconds: number): string {
    return this.#client.presign(checkedKey(key), { method: "GET", expiresIn: seconds });
  }

  async #remove(key: string): Promise<void> {
    await this.#answerTo(key, this.#client.delete(key)).catch(ignoring("not_found"));
  }

  /** The client takes no signal, so a request that is late is left behind. */
  async #answerTo<T>(key: string, request: Promise<T>): Promise<T> {
    const answered = new AbortController();
    const late = pause(this.#timeoutMs, answered.signal).then(() =>
      Promise.reject(unavailable(say("no_answer_in", { seconds: this.#timeoutMs / 1000 }))),
    );
    const told = request.catch((error) => {
      const code = systemCodeOf(error) ?? "UnknownError";
      throw code === "NoSuchKey" ? noSuchUpload(key) : unavailable(code);
    });
    try {
      return await Promise.race([told, late]);
    } finally {
      answered.abort();
    }
  }
}

/** Only the error's code is told: the server's own text may quote the signed request. */
function unavailable(reason: string): Problem {
  const advice = adviceByCode[reason] ?? say("bucket_advice_endpoint");
  return new Problem("unavailable", coded("bucket_unusable", { cause: reason, advice }));
}
