import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "./files.ts";
import { FRUGAL_GO } from "./frugal-go.ts";

// The system closes the program's input however the tests end, and that ends its own process group.
const TETHER = 'exec 3<&0; (read -r _ <&3; kill -s KILL -- "-$$") & exec "$@" >"$0" 2>&1';

/** Goes before the command of a server that refuses to run as root, and is empty for any other user. */
export const asOwner =
  process.getuid?.() === 0 ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];

/** A program in the background that cannot outlive the test process. */
export class Daemon {
  readonly #logPath = join(scratchDirectory(), "log");
  readonly #process;

  constructor(
    readonly program: string,
    flags: Record<string, string | number | boolean>,
    { command = [], env = {} }: { command?: string[]; env?: Record<string, string> } = {},
  ) {
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    this.#process = Bun.spawn(["/bin/sh", "-c", TETHER, this.#logPath, program, ...command, ...args], {
      env: { PATH: process.env.PATH, ...FRUGAL_GO, ...env },
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
  }

  get log() {
    return readFileSync(this.#logPath, "utf8");
  }

  /** Waits for the check to pass, and fails with the end of the log if the program ends first. */
  async until(isReady: () => Promise<boolean>) {
    const deadline = Date.now() + 150_000;
    while (!(await isReady().catch(() => false))) {
      if (this.#process.exitCode !== null || this.#process.signalCode || Date.now() > deadline) {
        throw new Error(`${this.program} did not start:\n${this.log.slice(-3000)}`);
      }
      await Bun.sleep(100);
    }
  }

  /** With SIGTERM, so that it ends in good order. */
  async terminate() {
    this.#process.kill("SIGTERM");
    await this.#process.exited;
    await this.stop();
  }

  /** With SIGKILL. */
  async stop() {
    await this.#process.stdin.end();
    await this.#process.exited;
  }
}
