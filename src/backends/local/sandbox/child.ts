import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { say } from "#support/messages/index.ts";
import { withoutCapabilities } from "./capabilities.ts";
import { readLines } from "./output.ts";

export type OutputStream = "stdout" | "stderr";

export interface ChildOptions {
  cwd?: string;
  env?: Record<string, string>;
  onLine: (stream: OutputStream, line: string) => void;
}

export interface Exit {
  succeeded: boolean;
  /** Such as `exit code 3` or `signal SIGSEGV`. */
  description: string;
}

/** How long to wait for output after the exit, since a child process may hold the pipe open. */
const LAST_OUTPUT_MS = 500;

/** A process that leads a group of its own, with a control pipe on descriptor 3. */
export class Child {
  readonly #process: ChildProcess;
  #isAlive = true;
  readonly control: Duplex;
  /** Resolves after the last line of output. */
  readonly exited: Promise<Exit>;

  constructor(command: string[], { cwd, env = {}, onLine }: ChildOptions) {
    const [program = "", ...args] = withoutCapabilities(command);
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["pipe", "pipe", "pipe", "pipe"] });
    this.#process = child;
    this.control = child.stdio[3] as Duplex;
    // Pipe errors are ignored, because the exit reports the same failure.
    for (const pipe of child.stdio) pipe?.on("error", () => {});
    for (const name of ["stdout", "stderr"] as const) {
      const stream = child[name];
      if (stream) readLines(stream, (line) => onLine(name, line));
    }
    this.exited = this.#awaitExit();
  }

  get pid(): number {
    return this.#process.pid ?? Number.NaN;
  }

  get isAlive(): boolean {
    return this.#isAlive;
  }

  kill(): void {
    this.signal(-this.pid, "SIGKILL");
  }

  /** `pid` is this process or a descendant. After the exit no signal is sent, since the pid may be reused. */
  signal(pid: number, signal: NodeJS.Signals): void {
    if (!this.#isAlive) return;
    try {
      process.kill(pid, signal);
    } catch {
      // The process has already ended, and its exit event is pending.
    }
  }

  async #awaitExit(): Promise<Exit> {
    const child = this.#process;
    const drained = Promise.withResolvers<unknown>();
    child.once("close", drained.resolve);
    const exit = await new Promise<Exit>((resolve) => {
      child.once("exit", (code, signal) => resolve(exitOf(code, signal)));
      child.once("error", (error) => resolve({ succeeded: false, description: error.message }));
    });
    this.#isAlive = false;
    child.stdin?.destroy();
    this.control?.destroy();
    const timer = setTimeout(drained.resolve, LAST_OUTPUT_MS);
    await drained.promise;
    clearTimeout(timer);
    for (const pipe of child.stdio) pipe?.destroy();
    return exit;
  }
}

function exitOf(code: number | null, signal: string | null): Exit {
  // Shells and bubblewrap report their child's signal as 128 plus its number.
  const name = signal ?? Object.entries(constants.signals).find(([, number]) => number + 128 === code)?.[0];
  return {
    succeeded: code === 0,
    description: name ? say("exit_signal", { signal: name }) : say("exit_code", { code: String(code) }),
  };
}
