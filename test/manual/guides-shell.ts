import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "#test/files.ts";

/** One `bash -e` for a whole page, so that variables and the working directory last from block to block. */
export class Shell {
  readonly #files = scratchDirectory();
  readonly #bash;
  readonly #replies;

  constructor(
    public directory: string,
    env: Record<string, string | undefined>,
  ) {
    this.#bash = Bun.spawn(["bash", "-e", "-o", "pipefail"], {
      cwd: directory,
      env,
      stdin: "pipe",
      detached: true,
    });
    this.#replies = this.#bash.stdout.getReader();
  }

  /** Resolves to all that the script printed, and throws if one of its commands fails. */
  async run(script: string) {
    const [scriptFile, outputFile] = [join(this.#files, "script"), join(this.#files, "output")];
    writeFileSync(scriptFile, script);
    this.#bash.stdin.write(`. '${scriptFile}' </dev/null >'${outputFile}' 2>&1; pwd\n`);
    await this.#bash.stdin.flush();
    const { done, value } = await this.#replies.read();
    const output = readFileSync(outputFile, "utf8");
    if (done) throw new Error(`This block exited with ${await this.#bash.exited}:\n${script}\n${output}`);
    this.directory = Buffer.from(value).toString().trim();
    return output;
  }

  /** Ends the process group, which includes any job that a page left in the background. */
  [Symbol.dispose]() {
    try {
      process.kill(-this.#bash.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}
