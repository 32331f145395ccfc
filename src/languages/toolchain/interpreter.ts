import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isInside } from "#support/files.ts";
import { coded, say } from "#support/messages/index.ts";
import { type MountSet, SYSTEM_PATH } from "#support/mount-set.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { shellWord } from "#support/quoting.ts";

const SYSTEM_PREFIXES = ["/", "/usr", "/usr/local"];
const PARTS_OF_A_PREFIX = ["bin", "lib", "lib64", "include", "ssl"];

export interface ExposedInterpreter {
  executable: string;
  env: Record<string, string>;
}

/** Runs one of the user's own tools, in the user's environment, and returns its output. */
export async function runTool([name = "", ...args]: string[], signal: AbortSignal): Promise<string> {
  const program = Bun.which(name, { PATH: process.env.PATH });
  if (!program) throw new Error(say("not_on_path", { name }));
  const tool = Bun.spawn([program, ...args], { env: process.env, signal, stderr: "pipe" });
  const [output, errors, code] = await Promise.all([tool.stdout.text(), tool.stderr.text(), tool.exited]);
  if (code !== 0) throw new Error(errors.trim().split("\n").at(-1) || say("tool_ended", { name, code }));
  return output.trim();
}

/** Returns a handler that turns a failed search for a language into advice on installing it. */
export function asUnavailable(needs: string, advice: string): (error: unknown) => never {
  return (error) => {
    throw new Problem("unavailable", coded("toolchain_missing", { needs, cause: messageOf(error), advice }));
  };
}

/** Mounts an interpreter at a neutral path, so that one installed in a home directory exposes nothing else of it. */
export function exposeInterpreter(mounts: MountSet, name: string, path: string): ExposedInterpreter {
  const real = realpathSync(path);
  const prefix = dirname(dirname(real));
  if (!mounts.isPrivate || SYSTEM_PREFIXES.includes(prefix) || isInside(real, "/nix/store")) {
    return { executable: real, env: { PATH: `${dirname(real)}:${SYSTEM_PATH}` } };
  }

  const neutral = join("/opt/sless", name);
  const executable = join(neutral, "bin", basename(real));
  if (isInstallation(prefix, real)) {
    for (const part of PARTS_OF_A_PREFIX.filter((part) => existsSync(join(prefix, part)))) {
      mounts.expose(join(prefix, part), join(neutral, part));
    }
  } else mounts.expose(real, executable);
  // The program may look for its libraries where it was built.
  return { executable, env: { PATH: `${neutral}/bin:${SYSTEM_PATH}`, LD_LIBRARY_PATH: `${neutral}/lib` } };
}

/** Whether the prefix is the interpreter's own. `~/bin` and `~/.local/bin` also hold unrelated files. */
function isInstallation(prefix: string, executable: string): boolean {
  const home = process.env.HOME ?? homedir();
  return basename(dirname(executable)) === "bin" && prefix !== home && prefix !== join(home, ".local");
}

/** Files under /usr are already visible in the sandbox, and must stay beside the files that they depend on. */
export function exposeUnlessSystem(mounts: MountSet, path: string, name: string): string {
  const real = realpathSync(path);
  return isInside(real, "/usr") ? real : mounts.expose(real, join("/opt/sless/libraries", name));
}

/** A script that hands its arguments to this command. */
export function forwardingScript(...command: string[]): string {
  return `exec ${command.map(shellWord).join(" ")} "$@"`;
}

/** A script in place of a build's tool that is not installed, which says how to get it. */
export function missingToolScript(tool: string, command: string): string {
  return `echo ${shellWord(say("tool_missing", { tool, advice: say("install_it", { command }) }))} >&2; exit 127`;
}
