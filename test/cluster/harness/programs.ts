import { mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { LOGS, STATE } from "./layout.ts";

/** The cluster's programs see none of the caller's proxies or credentials, and write nothing to its home. */
const env = {
  PATH: process.env.PATH,
  HOME: STATE,
  TMPDIR: STATE,
  // Nearly all are written in Go, and here memory is cheaper than collecting it.
  GOGC: "400",
};

/** Answers with what the program printed, or fails with its complaint. */
export async function run(command: string[], input = ""): Promise<string> {
  const child = Bun.spawn(command, { env, stdin: new Blob([input]), stderr: "pipe" });
  const [status, stdout, stderr] = await Promise.all([
    child.exited,
    child.stdout.text(),
    child.stderr.text(),
  ]);
  if (status !== 0) throw new Error(`${command.join(" ")} ended with ${status}:\n${stderr}`);
  return stdout;
}

const stoppers = new Map<string, () => Promise<unknown>>();

/** Starts a program that lasts as long as the cluster. If it ends, so does the cluster, saying why. */
export function startDaemon(program: string, args: string[]): void {
  mkdirSync(LOGS, { recursive: true });
  const logFile = join(LOGS, `${program}.log`);
  const log = openSync(logFile, "a");
  let isStopped = false;
  const daemon = Bun.spawn([program, ...args], {
    env,
    cwd: STATE,
    stdio: ["ignore", log, log],
    onExit(_child, status, signal) {
      if (isStopped) return;
      const lastLines = readFileSync(logFile, "utf8").split("\n").slice(-20).join("\n");
      console.error(`${program} ended with ${status ?? signal}:\n${lastLines}`);
      process.exit(1);
    },
  });
  stoppers.set(program, () => {
    isStopped = true;
    daemon.kill("SIGKILL");
    return daemon.exited;
  });
}

/** Ends those of these programs that this process has started. */
export async function stopDaemons(...programs: string[]): Promise<void> {
  await Promise.all(programs.map((program) => stoppers.get(program)?.()));
}

export function flags(values: Record<string, string | number | boolean>): string[] {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}

/** Writes text as it is and anything else as JSON, which is also YAML. Answers with the path. */
export function writeConfig(path: string, content: string | object): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}
