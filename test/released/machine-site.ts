import { expect } from "bun:test";
import { join } from "node:path";
import { runSless, Server } from "#test/server.ts";
import type { Site } from "./site.ts";

/** `sless up`, on one data directory. */
export class MachineSite implements Site {
  #server: Server;
  #released: Record<string, string>;

  constructor(private readonly settings: Record<string, string> = {}) {}

  get url() {
    return this.#server.url;
  }

  async startReleased(folder: string) {
    this.#released = { SLESS_TEST_EXECUTABLE: join(folder, "sless") };
    this.#server = new Server({ ...this.settings, ...this.#released });
    await this.#server.start();
  }

  async startPresent() {
    const { url, dataDirectory } = this.#server;
    await this.stop();
    this.#server = Object.assign(new Server(this.settings, dataDirectory), { url });
    await this.#server.start();
  }

  async stop() {
    await this.#server?.stop();
  }

  async tokenFor(sub: string) {
    const issued = await runSless(["token", sub, "--data-dir", this.#server.dataDirectory], this.#released);
    expect(issued.status, issued.stderr).toBe(0);
    return issued.stdout.trim();
  }
}
