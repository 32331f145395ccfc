import { Database } from "bun:sqlite";
import { afterAll, beforeAll, expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RemotePlatform } from "#api/deploy/client.ts";
import { LocalTokens } from "#auth/local-tokens.ts";
import { TenantNames } from "#auth/tenant.ts";
import { bundleOf } from "#bundle/index.ts";
import { functionSpec } from "#functions/spec.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { inTheEnd } from "./eventually.ts";
import { cacheDirectory, repositoryRoot, scratchDirectory, type Tree } from "./files.ts";
import { freePorts } from "./ports.ts";

/** The source, unless an executable is named: by `npm test`, by the benchmarks or by the tests of upgrades. */
export function slessCommand(environment: Record<string, string | undefined> = {}) {
  const { SLESS_TEST_EXECUTABLE: executable } = { ...process.env, ...environment };
  return executable ? [executable] : [process.execPath, join(repositoryRoot, "src/cli/main.ts")];
}

export function spawnSless(
  args: string[],
  environment: Record<string, string | undefined> = {},
  launcher: string[] = [],
  stdin: Bun.Spawn.Writable = "ignore",
) {
  return Bun.spawn([...launcher, ...slessCommand(environment), ...args], {
    env: { ...process.env, SLESS_CACHE_DIR: cacheDirectory, ...environment },
    stdin,
    stderr: "pipe",
  });
}

export async function runSless(args: string[], environment: Record<string, string | undefined> = {}) {
  const child = spawnSless(args, environment);
  const [status, stdout, stderr] = await Promise.all([
    child.exited,
    child.stdout.text(),
    child.stderr.text(),
  ]);
  return { status, stdout, stderr };
}

export function bundleOfTree(tree: Tree) {
  return bundleOf(
    Object.entries(tree).map(([path, content]) => ({
      path,
      content: Buffer.from(content),
      executable: false,
    })),
  );
}

/** A real `sless up`, on a free port and a data directory of its own. */
export class Server {
  url = "";
  greeting = "";
  log = "";
  #process?: ReturnType<typeof spawnSless>;

  constructor(
    private readonly environment: Record<string, string | undefined> = {},
    readonly dataDirectory = scratchDirectory(),
    /** A command that ends by becoming the server. */
    private readonly launcher: string[] = [],
  ) {}

  get pid() {
    return this.#process?.pid ?? 0;
  }

  /** Starting again takes the same port. */
  async start(...flags: string[]) {
    const port = this.url ? new URL(this.url).port : String(freePorts(1)[0]);
    const child = spawnSless(
      ["up", "--port", port, "--data-dir", this.dataDirectory, ...flags],
      this.environment,
      this.launcher,
    );
    this.#process = child;
    const logged = child.stderr.pipeTo(
      new WritableStream({
        write: (chunk) => {
          this.log += Buffer.from(chunk);
        },
      }),
    );
    this.greeting = "";
    for await (const chunk of child.stdout.values({ preventCancel: true })) {
      this.greeting += Buffer.from(chunk);
      if (!this.greeting.includes("Ctrl-C")) continue;
      this.url = this.variables.SLESS_ENDPOINT;
      return this;
    }
    await logged;
    throw new Error(`sless up ended:\n${this.log}`);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM") {
    this.#process?.kill(signal);
    return this.#process?.exited;
  }

  async [Symbol.asyncDispose]() {
    await this.stop();
  }

  /** What sourcing the `env` file sets. */
  get variables(): Record<string, string> {
    const script = 'set -a; . "$0"; env';
    const { stdout } = Bun.spawnSync(["/bin/sh", "-c", script, join(this.dataDirectory, "env")], {
      env: { PATH: process.env.PATH },
    });
    const lines = stdout
      .toString()
      .split("\n")
      .filter((line) => /^(SLESS|FISSION|TF)_/.test(line));
    return Object.fromEntries(lines.map((line) => line.split(/=(.*)/s, 2)));
  }

  async tenant(sub: string = crypto.randomUUID()) {
    const tokens = new LocalTokens(readFileSync(join(this.dataDirectory, "signing-key")));
    return new Tenant(
      this,
      new TenantNames("fission-").tenantOf(sub).namespace,
      await tokens.issue(sub, 3_600_000),
    );
  }
}

/** One server for all the tests of a file. They keep apart by being different tenants. */
export function sharedServer(environment: Record<string, string> = {}) {
  const server = new Server(environment);
  beforeAll(() => server.start());
  afterAll(() => server.stop());
  return server;
}

export class Tenant {
  readonly platform: RemotePlatform;
  readonly store: KubernetesStore;

  constructor(
    readonly server: Server,
    readonly namespace: string,
    readonly token: string,
  ) {
    this.platform = new RemotePlatform(server.url, token);
    this.store = new KubernetesStore(this.platform.client);
  }

  get authorization() {
    return { authorization: `Bearer ${this.token}` };
  }

  /** For Terraform. */
  get variables() {
    return { ...this.server.variables, FISSION_TOKEN: this.token, SLESS_API_TOKEN: this.token };
  }

  /** The same tenant, with a new API key in place of its token. */
  async withKey(fields: object) {
    const { status, body } = await this.api("POST /keys", { name: "test", ...fields });
    expect(status, body.error).toBe(201);
    return new Tenant(this.server, this.namespace, body.key);
  }

  key(name: string) {
    return { namespace: this.namespace, name };
  }

  /** Calls one of the tenant's routes, as anybody may. */
  call(path: string, init?: RequestInit) {
    return fetch(`${this.server.url}/fn/${this.namespace}${path}`, init);
  }

  async text(path: string, init?: RequestInit) {
    return (await this.call(path, init)).text();
  }

  /** Calls the console API, as in `api("PUT /functions/f/code", { code })`. */
  async api(route: string, body?: unknown) {
    const [method, path] = route.split(" ");
    const isRaw = typeof body === "string" || body instanceof FormData || body === undefined;
    const request = { method, headers: this.authorization, body: isRaw ? body : JSON.stringify(body) };
    const response = await fetch(`${this.server.url}/console/api${path}`, request);
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, body: await (isJson ? response.json() : response.bytes()) };
  }

  /** The function as the console API shows it, once it is no longer building. */
  settled(name: string, patienceMs = 100_000) {
    return inTheEnd(async () => {
      const { body } = await this.api(`GET /functions/${name}`);
      expect(body.status).not.toBe("building");
      return body;
    }, patienceMs);
  }

  /** Deploys a Node function at `/<name>`, unless the settings say otherwise. */
  deploy(name: string, code: Tree | undefined, settings: object = {}, signal = new AbortController().signal) {
    return this.platform.deploy({
      key: this.key(name),
      mode: "either",
      settings: functionSpec.parse({
        runtime: "nodejs",
        route: { url: `/${name}`, methods: ["GET", "POST"] },
        ...settings,
      }),
      code: code && bundleOfTree(code),
      signal,
      timeoutMs: 100_000,
      report() {},
    });
  }

  /** Everything stored in the namespace, as `plural/name`, whether or not the tenant may see it. */
  async stored(): Promise<string[]> {
    using database = new Database(join(this.server.dataDirectory, "objects.db"), { readonly: true });
    const rows = database.query("SELECT kind, name FROM objects WHERE namespace = ?").all(this.namespace);
    return rows.map(({ kind, name }) => `${kind.split("/").at(-1)}/${name}`).sort();
  }
}

/** Calls in a loop until stopped, and then answers with every distinct answer that came. */
export function keepCalling(call: () => Promise<Response>, callers = 2) {
  const answers = new Set<string>();
  const deadline = Date.now() + 100_000;
  let running = true;
  const loops = Array.from({ length: callers }, async () => {
    while (running && Date.now() < deadline) {
      answers.add(
        await call().then(async (response) => `${response.status} ${await response.text()}`, String),
      );
      await Bun.sleep(5);
    }
  });
  return async () => {
    running = false;
    await Promise.all(loops);
    return [...answers].sort();
  };
}

/** The cookies that a response sets, without the path that the gateway confines them to. */
export function cookiesOf(headers: Headers) {
  return headers.getSetCookie().map((cookie) => cookie.split(";")[0]);
}
