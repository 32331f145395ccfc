import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { S3Client, type S3Options } from "bun";
import { backoff, pause } from "#support/async.ts";
import { replaceFile } from "#support/durable-file.ts";
import { messageOf, Problem, systemCodeOf } from "#support/problem.ts";

/** Files that a web server hands out. A reader finds a file's old content or its new, and never a part. */
export interface Site {
  /** Nothing only if the file is known to be absent: an index that cannot be read must not be replaced. */
  read(path: string): Promise<string | undefined>;
  write(path: string, content: Uint8Array, mediaType: string): Promise<void>;
}

export function folderSite(directory: string): Site {
  return {
    async read(path) {
      try {
        return readFileSync(join(directory, path), "utf8");
      } catch (error) {
        if (systemCodeOf(error) === "ENOENT") return undefined;
        throw error;
      }
    },
    async write(path, content) {
      const target = join(directory, path);
      mkdirSync(dirname(target), { recursive: true });
      replaceFile(target, content, 0o644);
    },
  };
}

/** With these, S3 asks to be tried again. */
const PASSING = ["InternalError", "ServiceUnavailable", "SlowDown"];
const MOST_TRIES = 6;

export function bucketSite(options: S3Options): Site {
  const client = new S3Client(options);
  const fail = (action: string, error: unknown): never => {
    const cause = `${messageOf(error)} (${systemCodeOf(error)})`;
    throw new Problem("unavailable", `Cannot ${action} in the bucket ${options.bucket}: ${cause}`);
  };
  return {
    read: (path) =>
      client
        .file(path)
        .text()
        .catch((error) => (systemCodeOf(error) === "NoSuchKey" ? undefined : fail(`read ${path}`, error))),
    async write(path, content, type) {
      for (let tries = 1; ; tries++) {
        try {
          await client.write(path, content, { type });
          return;
        } catch (error) {
          if (tries === MOST_TRIES || !PASSING.includes(systemCodeOf(error) ?? ""))
            fail(`write ${path}`, error);
          await pause(backoff(tries, 1000, 15_000));
        }
      }
    },
  };
}
