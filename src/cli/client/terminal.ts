import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { printable, say, sayJson } from "#cli/output.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** Says what is going on, on standard error: one moving line on a terminal, and a plain line elsewhere. */
export async function step<T>(doing: string, work: () => Promise<T>): Promise<T> {
  const { stderr } = process;
  if (!stderr.isTTY) {
    stderr.write(`${printable(doing)}…\n`);
    return work();
  }
  const started = Date.now();
  let frame = 0;
  const timer = setInterval(() => {
    const seconds = Math.floor((Date.now() - started) / 1000);
    stderr.write(`\r${FRAMES[frame++ % FRAMES.length]} ${printable(doing)}… ${seconds}s`);
  }, 80);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    stderr.write("\r\x1b[K");
  }
}

/** From the keyboard without showing it, or else all of standard input. */
export async function askSecret(question: string): Promise<string> {
  if (!process.stdin.isTTY) return Bun.stdin.text();
  process.stderr.write(question);
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input: process.stdin, output: nowhere, terminal: true });
  lines.on("SIGINT", () => process.exit(130));
  const answer = await lines.question("");
  lines.close();
  process.stderr.write("\n");
  return answer;
}

export function print(options: { json?: boolean }, data: unknown, text: string): void {
  if (options.json) sayJson(data);
  else say(text);
}
