import { spawn } from "node:child_process";
import { once } from "node:events";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import type { Cache } from "./cache.ts";
import { redactor } from "./redact.ts";

/** Its message is all that the owner needs. */
export class BuildFailure extends Error {}

export interface RunOptions {
  cwd?: string;
  /** In place of the build's own. */
  env?: NodeJS.ProcessEnv;
  isQuiet?: boolean;
  /** Names the command in a failure. */
  subject?: string;
  advice?: string;
}

export interface Ended {
  /** Left out if it succeeded. */
  failure?: BuildFailure;
  /** The last lines, with no variable hidden. */
  output: string;
}

/** Fission's builder gives up on a line of 64 KB. */
const LONGEST_LINE = 4000;
const KEPT_OUTPUT = 64 * 1024;

/** One build's folders, environment and log. */
export class Build {
  readonly warnings: string[] = [];
  /** Set once a step has failed and a lesser one has taken its place. The next build may do better. */
  hasFallenBack = false;
  hasStaleLock = false;
  cache?: Cache;
  /** The end of the log. */
  logged = "";
  /** What its commands get. The owner's variables come on top. */
  readonly env: NodeJS.ProcessEnv = { ...process.env };
  /** Folders that come first on their PATH. */
  readonly path: string[];
  readonly #redact: (text: string) => string;

  constructor(
    readonly root: string,
    readonly scratch: string,
    readonly variables: Record<string, string>,
  ) {
    this.#redact = redactor(Object.values(variables));
    this.path = [join(root, "node_modules", ".bin")];
  }

  /** Fission's builder reads stderr only once stdout has ended, so everything goes to stdout. */
  log(text: string): void {
    for (const line of this.#redact(text).split("\n")) {
      const written = `${line.slice(0, LONGEST_LINE)}\n`;
      process.stdout.write(written);
      this.logged = this.logged.slice(-KEPT_OUTPUT) + written;
    }
  }

  warn(text: string): void {
    const warning = this.#redact(text);
    if (this.warnings.includes(warning)) return;
    this.warnings.push(warning);
    this.log(`Warning: ${text}`);
  }

  async run(command: string[], { cwd, env, isQuiet, subject, advice }: RunOptions = {}): Promise<Ended> {
    const own = { ...this.env, ...this.variables };
    own.PATH = [...this.path, own.PATH].join(delimiter);
    if (!isQuiet) this.log(`$ ${subject ? command.at(-1) : command.join(" ")}`);
    const child = spawn("/bin/sh", ["-c", 'exec "$@" 2>&1', "sh", ...command], {
      cwd,
      env: env ?? own,
      stdio: ["ignore", "pipe", "inherit"],
    });
    let output = "";
    createInterface({ input: child.stdout }).on("line", (line) => {
      output = `${output.slice(-KEPT_OUTPUT)}${line}\n`;
      if (!isQuiet) this.log(line);
    });
    const [code, signal] = await once(child, "close");
    if (code === 0) return { output };
    const cause =
      signal === "SIGKILL" ? "killed, probably for lack of memory" : (signal ?? `exit code ${code}`);
    const message = `${subject ?? `"${command.join(" ")}"`} failed (${cause}). ${advice ?? ""}`;
    return { output, failure: new BuildFailure(message.trim()) };
  }

  async must(command: string[], options?: RunOptions): Promise<void> {
    const { failure } = await this.run(command, options);
    if (failure) throw failure;
  }
}
