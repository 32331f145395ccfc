import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { BodyStream } from "#support/http-client.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";

const READ_BYTES = 64 * 1024;

/**
 * A body in a file that has no name, and so goes with the process. Its calls are synchronous: they reach only the
 * page cache, and while one was awaited Bun would buffer another megabyte for each upload.
 */
export class BodyFile implements BodyStream {
  length = 0;
  #descriptor?: number;

  constructor(directory: string) {
    const path = join(directory, `body-${crypto.randomUUID()}`);
    this.#descriptor = openSync(path, "wx+", 0o600);
    unlinkSync(path);
  }

  append(bytes: Uint8Array): void {
    writeFileSync(this.#open, bytes);
    this.length += bytes.length;
  }

  async *read(): AsyncGenerator<Uint8Array> {
    const buffer = Buffer.alloc(Math.min(READ_BYTES, this.length));
    for (let position = 0; position < this.length; ) {
      const count = readSync(this.#open, buffer, { position });
      position += count;
      yield buffer.subarray(0, count);
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  /** Once it is closed, its number may be that of another tenant's body. */
  get #open(): number {
    if (this.#descriptor === undefined)
      throw new Problem("bad_request", coded("call_ended_before_body_sent"));
    return this.#descriptor;
  }
}
