import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Toolchains } from "#backends/local/toolchains.ts";
import { languages } from "#languages/index.ts";
import { runTool } from "#languages/toolchain/interpreter.ts";
import { installCommand } from "#support/install-command.ts";
import { messageOf } from "#support/problem.ts";
import { type Checks, ok, type Verdict, warning } from "./check.ts";

const TIMEOUT_MS = 60_000;

const PYTHON_PROBE = `import sys
assert sys.version_info >= (3, 9), "this is " + sys.version.split()[0]
import pip`;

/** A missing language is a warning: the others still run. */
export const languageChecks: Checks<unknown> = Object.fromEntries(
  languages.map(({ name }) => [name, () => (name === "python" ? python() : asTheEngineFinds(name))]),
);

async function asTheEngineFinds(language: string): Promise<Verdict> {
  await using scratch = await mkdtempDisposable(join(tmpdir(), "sless-doctor-"));
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    await new Toolchains({ directory: scratch.path, cacheDirectory: scratch.path, signal }).get(language);
    return ok("It is installed.");
  } catch (error) {
    const [message = "", remedy = "Mend that, and run this again."] =
      messageOf(error).split(/ (?=Install \w+ with)/);
    return warning(message, remedy);
  }
}

/** The engine's toolchain lookup is not used here, because it would download Flask. */
async function python(): Promise<Verdict> {
  try {
    await runTool(["python3", "-B", "-c", PYTHON_PROBE], AbortSignal.timeout(TIMEOUT_MS));
    return ok("It is installed.");
  } catch (error) {
    return warning(
      `Python functions need Python 3.9 or later, and pip: ${messageOf(error)}.`,
      `Install it with: ${installCommand("python")}`,
    );
  }
}
