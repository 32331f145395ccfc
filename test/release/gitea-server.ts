import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { asOwner, Daemon } from "#test/daemon.ts";
import { writeTree } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { succeed } from "./publishing.ts";

const isRoot = asOwner.length > 0;

/** A real Gitea, offline and on loopback, with the one user `owner`. */
export class Gitea {
  url = "";
  token = "";
  #home = "";
  #daemon?: Daemon;

  async start() {
    // Not a scratch directory, which only the tests' own user may enter. The same may hold for where Gitea is.
    const home = mkdtempSync(join(tmpdir(), "sless-gitea-"));
    this.#home = home;
    copyFileSync(Bun.which("gitea"), join(home, "gitea"));
    const [port] = freePorts(1);
    this.url = `http://127.0.0.1:${port}`;
    writeTree(home, { "custom/conf/app.ini": configuration(home, port) });
    if (isRoot) await succeed(["chown", "-R", "65534:65534", home], home);

    const gitea = [...asOwner, join(home, "gitea")];
    const env = { HOME: home, PATH: "/usr/local/bin:/usr/bin:/bin" };
    this.#daemon = new Daemon("env", {}, { command: [...gitea, "web"], env });
    await this.#daemon.until(async () => (await fetch(`${this.url}/api/healthz`)).ok);

    const user = ["--username=owner", "--email=owner@example.com", "--must-change-password=false"];
    const create = [...gitea, "admin", "user", "create", ...user, "--random-password", "--access-token"];
    this.token = /\b[0-9a-f]{40}\b/.exec(await succeed(create, home, env))?.[0] ?? "";
  }

  async stop() {
    await this.#daemon?.stop();
    rmSync(this.#home, { recursive: true, force: true });
  }

  /** As the owner. With a body it is a POST. */
  async api(path: string, body?: object) {
    const response = await fetch(`${this.url}/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `token ${this.token}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }
}

function configuration(home: string, port: number) {
  return `RUN_USER = ${isRoot ? "nobody" : userInfo().username}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${home}/gitea.db
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
`;
}
