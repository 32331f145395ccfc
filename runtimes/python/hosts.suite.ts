// Starts the adapter in each of the servers that load it, and calls it.
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { type IncomingHttpHeaders, type OutgoingHttpHeaders, type RequestOptions, request } from "node:http";
import { join } from "node:path";
import { Child } from "#backends/local/sandbox/child.ts";
import { readLines } from "#backends/local/sandbox/output.ts";
import { PORT, TASK_FOLDER } from "#backends/pods/contract.ts";
import { readDirectory, writeFiles } from "#bundle/index.ts";
import {
  type AdapterSettings,
  BUILD_FOLDER,
  PROBE_HEADER,
  probeAnswerSchema,
  SETTINGS_KEY,
} from "#languages/adapter.ts";
import { python } from "#languages/python/language.ts";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory, type Tree } from "#test/files.ts";
import { freePorts } from "#test/ports.ts";
import { interpreter, runtimeLibraries } from "./libraries.suite.ts";

export const hostNames = ["local", "pods", "fission"] as const;

export interface Scenario extends Partial<AdapterSettings> {
  host?: (typeof hostNames)[number];
  /** What a build would have left in its folder, as links. */
  built?: { packages?: string; server?: string; "report.json"?: string };
  /** For the process. */
  variables?: Record<string, string>;
}

export interface Call {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Uint8Array;
}

interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  text: string;
}

/**
 * What the adapter relies on in Fission's server: it takes one call at a time, loads a function on request, and loads
 * it again before it listens if it has restarted. `FISSION_PYTHON_SERVER` is a command to run upstream's instead.
 */
const STOCK_SERVER = `
import flask, importlib, json, os, sys, wsgiref.simple_server
RUNTIME_PORT, state = int(os.environ["RUNTIME_PORT"]), os.environ["USERFUNCVOL"] + "/state.json"
class FuncApp(flask.Flask): pass
def load(order):
    sys.path.append(order["filepath"])
    importlib.import_module("sless_adapter").handler
    with open(state, "w") as file: json.dump(order, file)
    return ""
if os.path.exists(state): load(json.load(open(state)))
app = FuncApp("stock")
app.add_url_rule("/v2/specialize", "load", lambda: load(flask.request.json), methods=["POST"])
wsgiref.simple_server.make_server("", RUNTIME_PORT, app).serve_forever()
`;

/** The function's folder, and the folder of its Secrets. */
export async function layOut(tree: Tree, { host, built = {}, variables, ...given }: Scenario = {}) {
  const bundle = await readDirectory(scratchDirectory(tree));
  const entrypoint = python.entrypointOf(bundle, given.entrypoint);
  const own = { namespace: "acme", name: "shop", memoryMb: 128, timeoutSec: 30 };
  const settings = {
    format: 1,
    version: "v7",
    env: {},
    probeKey: "key",
    function: own,
    ...given,
    entrypoint,
  };
  const folder = scratchDirectory();
  await writeFiles(python.adapt(bundle, entrypoint).files, folder);
  await mkdir(join(folder, BUILD_FOLDER), { recursive: true });
  for (const [name, target] of Object.entries(built)) symlinkSync(target, join(folder, BUILD_FOLDER, name));
  return { folder, secrets: scratchDirectory({ [`acme/shop/${SETTINGS_KEY}`]: JSON.stringify(settings) }) };
}

export class Hosted {
  output = "";
  child!: Child;
  readonly terminationLog = join(scratchDirectory(), "log");
  readonly #port = freePorts(1)[0];
  readonly #volume = scratchDirectory();
  address: RequestOptions = { host: "127.0.0.1", port: this.#port };

  constructor(
    readonly folder: string,
    private readonly variables: Record<string, string>,
  ) {}

  #run(command: string[], variables: Record<string, string>): void {
    this.child = new Child(command, {
      cwd: scratchDirectory(),
      env: {
        ...(process.env as Record<string, string>),
        PYTHONUNBUFFERED: "1",
        ...variables,
        ...this.variables,
      },
      onLine: (_, line) => {
        this.output += `${line}\n`;
      },
    });
  }

  async local(): Promise<void> {
    const [libraries, asgiServer] = await runtimeLibraries();
    const socketPath = join(this.#volume, "http.sock");
    this.address = { socketPath };
    const server = join(import.meta.dir, "server/sless_main.py");
    this.#run([interpreter().executable, "-S", "-B", server, socketPath], {
      PYTHONPATH: libraries,
      SLESS_ASGI_SERVER: asgiServer,
    });
    const order = JSON.stringify({ path: this.folder, entrypoint: "sless_adapter.handler", env: {} });
    const { control, exited } = this.child;
    await new Promise((loaded, failed) => {
      readLines(control, (line) => (line.includes("ready") ? control.write(`${order}\n`) : loaded(line)));
      void exited.then(() => failed(new Error(`The server ended: ${this.output}`)));
    });
  }

  async pods(): Promise<void> {
    const file = join(this.#volume, "sless_image.py");
    const text = readFileSync(join(import.meta.dir, "image/sless_image.py"), "utf8")
      .replace(TASK_FOLDER, this.folder)
      .replace(`PORT = ${PORT}`, `PORT = ${this.#port}`)
      .replace("/dev/termination-log", this.terminationLog)
      .replace("linger_seconds = 3", "linger_seconds = 0");
    writeFileSync(file, text);
    const paths = [join(import.meta.dir, "image"), ...(await runtimeLibraries())];
    this.#run([interpreter().executable, "-S", "-B", file], { PYTHONPATH: paths.join(":") });
    let hasEnded = false;
    void this.child.exited.then(() => {
      hasEnded = true;
    });
    await eventually(async () => {
      if (!hasEnded && (await this.call("/health")).status !== 200) throw new Error(this.output);
    });
  }

  async fission(): Promise<void> {
    await this.startContainer();
    await this.specialize();
  }

  async startContainer(): Promise<void> {
    const variables = { RUNTIME_PORT: `${this.#port}`, USERFUNCVOL: this.#volume };
    const upstream = process.env.FISSION_PYTHON_SERVER?.split(" ");
    if (upstream) this.#run(upstream, variables);
    else
      this.#run([interpreter().executable, "-S", "-B", "-c", STOCK_SERVER], {
        ...variables,
        PYTHONPATH: (await runtimeLibraries())[0],
      });
    await eventually(() => this.call("/healthz", { headers: { "user-agent": "kube-probe/1.33" } }));
  }

  specialize(): Promise<Reply> {
    const body = JSON.stringify({ filepath: this.folder, functionName: "sless_adapter.handler" });
    return this.call("/v2/specialize", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    });
  }

  /** Unlike `fetch`, this sends the path as it is given. */
  call(path = "/", { method = "GET", headers = {}, body }: Call = {}): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
      const options = { ...this.address, path, method, headers: { ...headers, ...length }, agent: false };
      const outgoing = request(options, (response) => {
        response.toArray().then((chunks) => {
          const bytes = Buffer.concat(chunks);
          resolve({
            status: response.statusCode ?? 0,
            headers: response.headers,
            bytes,
            text: bytes.toString(),
          });
        }, reject);
      });
      outgoing.on("error", reject).end(body);
    });
  }

  async json(path?: string, call?: Call) {
    const { status, text } = await this.call(path, call);
    if (status !== 200) throw new Error(`${status} ${text}\n${this.output}`);
    return JSON.parse(text);
  }

  async probe() {
    return probeAnswerSchema.parse(await this.json("/", { headers: { [PROBE_HEADER]: "key" } }));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.child.kill();
    await this.child.exited;
  }
}

export async function hosted(tree: Tree | string, scenario: Scenario = {}): Promise<Hosted> {
  const { folder, secrets } = await layOut(typeof tree === "string" ? { "main.py": tree } : tree, scenario);
  const running = new Hosted(folder, { SLESS_SECRETS_DIR: secrets, ...scenario.variables });
  await running[scenario.host ?? "local"]();
  return running;
}
