import { mkdir, mkdtemp, rename, rmdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { EngineContext } from "#backends/local/context.ts";
import { directoryWithRoom } from "#backends/local/disk-full-fallback.ts";
import { SocketClient } from "#backends/local/http/socket-client.ts";
import type { Child, Exit, OutputStream } from "#backends/local/sandbox/child.ts";
import type { NetworkKind } from "#backends/local/sandbox/network/networks.ts";
import { readLines, Tail } from "#backends/local/sandbox/output.ts";
import {
  limitProcess,
  MOST_PROCESSES,
  watchExhaustion,
  watchProcessCount,
} from "#backends/local/sandbox/resource-limits.ts";
import { MarkedOutput, type OutputLine } from "#invocation/marked-output.ts";
import { launchOrder } from "#languages/servers/launcher.ts";
import type { ServerCommand } from "#languages/toolchain/toolchain.ts";
import { removeTree } from "#support/files.ts";
import { parseJson } from "#support/json.ts";
import { say } from "#support/messages/index.ts";
import { MountSet } from "#support/mount-set.ts";
import { Problem } from "#support/problem.ts";
import { letCallsPass } from "#support/time-slices.ts";
import { crashHint, describeExit, isFatalOutOfMemory, isOutOfMemory, outOfMemory } from "./failures.ts";
import { ceilingFor, watchServerMemory } from "./server-memory.ts";

export interface LoadRequest {
  /** The file or folder in `userfunc` that holds the code. */
  codeName: string;
  entrypoint: string;
  env: Record<string, string>;
  timeoutMs: number;
  /** A plain function has neither. */
  version: { id?: string; number?: number };
  onLine: (line: OutputLine) => void;
}

/** A spare has no namespace. */
interface Placement {
  network: NetworkKind;
  namespace?: string;
}

/** A message from a runtime server on its control pipe. */
interface Report {
  event?: "ready" | "loaded" | "failed";
  message?: string;
}

const SOCKET = "http.sock";
const START_MS = 60_000;
const SHUTDOWN_MS = 2000;

/**
 * One runtime server. It starts generic, with empty `userfunc`, `secrets` and `configs` folders that only
 * the engine can write; whatever is put there appears inside it.
 */
export class RuntimeProcess {
  readonly client: SocketClient;
  /** Resolves when the process has ended and its folder is gone. */
  readonly removed: Promise<void>;
  /** Called once the process has ended, while its folder is still whole. */
  beforeRemoval?: () => Promise<void>;
  readonly #child: Child;
  readonly #stderr = new Tail(4000);
  readonly #codeFolder: string;
  #output = new MarkedOutput();
  #stderrLines = 0;
  #pid = Number.NaN;
  #memoryBytes = 0;
  #ranOutOfMemory = false;
  #startedTooMany = false;
  #onReport?: (report: Report) => void;
  #onLine?: LoadRequest["onLine"];

  private constructor(
    private readonly context: EngineContext,
    readonly directory: string,
    private readonly server: ServerCommand,
    { mounts, ...placement }: { mounts: MountSet } & Placement,
  ) {
    const { command, env, scratchBytes } = server;
    const expose = (name: string): string => mounts.expose(join(directory, name), `/${name}`);
    const [secrets, configs] = [expose("secrets"), expose("configs")];
    const temporary = mounts.isPrivate ? "/tmp" : join(directory, "tmp");
    const folders: Record<string, string> = mounts.isPrivate
      ? {}
      : { SLESS_SECRETS_DIR: secrets, SLESS_CONFIGS_DIR: configs };
    this.#codeFolder = expose("userfunc");
    this.#child = context.sandbox.spawn({
      // A relative path fits the 108-byte limit on socket paths, however long the data directory's path is.
      command: [...command, join("..", "listen", SOCKET)],
      cwd: mounts.isPrivate ? "/tmp" : temporary,
      mounts,
      ...placement,
      scratchBytes,
      env: { ...env, ...folders, HOME: temporary, TMPDIR: temporary, LANG: "C.UTF-8", MALLOC_ARENA_MAX: "2" },
      onLine: (stream, text) => this.#takeOutput(stream, text),
    });
    // The function's code can write to the pipe too, so a line may hold anything.
    readLines(this.#child.control, (line) => this.#onReport?.(Object(parseJson(line))));
    this.client = new SocketClient(join(directory, SOCKET));
    this.removed = this.exited
      .then(() => this.beforeRemoval?.().catch(() => {}))
      .then(() => removeTree(directory))
      .catch((err) => context.log.warn({ err, directory }, "Could not remove a process's folder"));
  }

  static async spawn(
    context: EngineContext,
    language: string,
    placement: Placement,
  ): Promise<RuntimeProcess> {
    const mounts = new MountSet(context.sandbox.status.active);
    const server = await (await context.toolchains.get(language)).server(mounts);
    const directory = await mkdtemp(join(directoryWithRoom(context.runDirectory), "process-"));
    try {
      const folders = ["userfunc", "secrets", "configs", "listen", "tmp"];
      await Promise.all(folders.map((name) => mkdir(join(directory, name))));
      // Without a sandbox, Node would take its module type from a project in a parent folder.
      await writeFile(join(directory, "package.json"), "{}");
      mounts.expose(join(directory, "listen"), "/listen", { writable: true });
      await letCallsPass();
      context.signal.throwIfAborted();
      return new RuntimeProcess(context, directory, server, { mounts, ...placement });
    } catch (error) {
      await removeTree(directory);
      throw error;
    }
  }

  get exited(): Promise<Exit> {
    return this.#child.exited;
  }

  /** A dying process drops its connections a moment before its exit is known. A launcher first collects its server's output. */
  get exitNoticeMs(): number {
    return this.server.isLauncher ? 4000 : 1000;
  }

  get pid(): number {
    return this.#pid;
  }

  async awaitReady(): Promise<void> {
    await this.#nextReport(say("runtime_did_not_start"), START_MS);
    this.#pid = this.context.sandbox.commandPidOf(this.#child);
    // The socket is moved out of the sandbox before untrusted code runs, so that it cannot be replaced with a
    // symlink. Removing the folder also removes the process's only writable place on our disk.
    await rename(join(this.directory, "listen", SOCKET), join(this.directory, SOCKET));
    await rmdir(join(this.directory, "listen"));
    if (this.server.isLauncher) return;
    // A first request opens a connection and warms the server's code before anyone is waiting.
    await this.client.send({ method: "GET", path: "/", headers: new Headers() }).reply;
  }

  /** From now on it uses this tenant's share of the CPU. */
  assignTo(namespace: string): void {
    this.context.sandbox.cpu.assign(this.#child, namespace);
  }

  limitMemory(bytes: number): Promise<void> {
    this.#memoryBytes = bytes;
    const { sandbox } = this.context;
    if (!this.server.isLauncher) return limitProcess(sandbox, this.#pid, bytes);
    watchServerMemory(
      { pid: this.#pid, isSandboxed: sandbox.status.active, ended: this.exited },
      bytes,
      () => {
        this.#ranOutOfMemory = true;
        this.kill();
      },
    );
    return limitProcess(sandbox, this.#pid, ceilingFor(bytes));
  }

  async load({ codeName, entrypoint, env, timeoutMs, version, onLine }: LoadRequest): Promise<void> {
    this.#output = new MarkedOutput({ id: version.id ?? "", number: version.number });
    this.#onLine = onLine;
    if (this.context.sandbox.status.active) this.#limitProcessCount();
    using _watch = watchExhaustion(this.#pid, () => {
      this.#ranOutOfMemory = true;
      this.kill();
    });
    const path = join(this.#codeFolder, codeName);
    const { isLauncher } = this.server;
    const order = isLauncher ? launchOrder(path, env) : JSON.stringify({ path, entrypoint, env });
    this.#child.control.write(`${order}\n`);
    const { event, message } = await this.#nextReport(say("code_did_not_load"), timeoutMs);
    if (event !== "loaded")
      throw new Problem(
        "load_failed",
        isLauncher ? `${message}` : say("entrypoint_wrong", { entrypoint, cause: message }),
      );
  }

  /** Sends SIGTERM and kills after a grace period, as Kubernetes does with a pod. */
  stop(): void {
    const timer = setTimeout(() => this.kill(), SHUTDOWN_MS);
    void this.exited.then(() => clearTimeout(timer));
    this.#child.signal(this.#pid, "SIGTERM");
  }

  kill(): void {
    this.#child.kill();
  }

  explainExit(summary: string, exit: Exit): string {
    if (this.#startedTooMany) return say("too_many_processes", { limit: MOST_PROCESSES });
    const stderr = this.#stderr.toString();
    if (this.#ranOutOfMemory || isOutOfMemory(stderr)) return this.explainOutOfMemory();
    return describeExit(summary, exit, stderr) + crashHint(exit, stderr, this.#memoryBytes);
  }

  /** Returns a function that gives the last of what has been printed to stderr since now. */
  watchErrors(): () => string {
    const before = this.#stderrLines;
    return () => {
      const count = this.#stderrLines - before;
      return count === 0 ? "" : this.#stderr.toString().trimEnd().split("\n").slice(-count).join("\n");
    };
  }

  explainOutOfMemory(): string {
    return outOfMemory(this.#memoryBytes);
  }

  #takeOutput(stream: OutputStream, text: string): void {
    for (const output of this.#output.read(text, stream)) {
      if (output.stream === "stderr") {
        this.#stderr.add(output.line);
        this.#stderrLines++;
        this.#ranOutOfMemory ||= isFatalOutOfMemory(output.line);
      }
      this.#onLine?.(output);
    }
  }

  #limitProcessCount(): void {
    watchProcessCount(this.#pid, this.exited, () => {
      this.#startedTooMany = true;
      this.kill();
    });
  }

  #nextReport(summary: string, timeoutMs: number): Promise<Report> {
    const { promise, resolve, reject } = Promise.withResolvers<Report>();
    const fail = (message: string): void => reject(new Problem("load_failed", message));
    const timer = setTimeout(fail, timeoutMs, say("process_late", { summary, seconds: timeoutMs / 1000 }));
    this.#onReport = (report) => report.event && resolve(report);
    void this.exited.then((exit) => fail(this.explainExit(summary, exit)));
    return promise.finally(() => {
      clearTimeout(timer);
      this.#onReport = undefined;
    });
  }
}
