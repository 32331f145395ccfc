import type { Call, CallGroup, Line } from "./call-groups.ts";
import type { ClientOptions } from "./console-client.ts";
import { print } from "./terminal.ts";

/** Prints calls with their lines under them. A follower gets a call in several rounds, and sees it once. */
export class GroupPrinter {
  readonly #headings = new Set<string>();
  #latest?: string;

  constructor(private readonly options: ClientOptions) {}

  print({ call, lines }: CallGroup): void {
    const request_id = lines[0]?.request_id;
    const heading = call ? headingOf(call) : `Outside any call that has ended, request ${request_id}`;
    if (lines.length === 0 && this.#headings.has(heading)) return;
    const text = lines.map((line) => `  ${textOf(line, false)}`);
    if (heading !== this.#latest) text.unshift(`${this.#latest ? "\n" : ""}${heading}`);
    this.#headings.add(heading);
    this.#latest = heading;
    print(this.options, { request_id, ...call, lines }, text.join("\n"));
  }
}

function headingOf(call: Call): string {
  const facts = [
    call.attempt !== null && `attempt ${call.attempt}`,
    call.skipped ? "skipped" : `${call.status} in ${call.duration_ms} ms`,
    call.wait_reason && `${call.waited_ms} ms of it waiting for an instance (${call.wait_reason})`,
    call.version !== null && `version ${call.version}`,
    `${call.trigger} ${call.method} ${call.path}`,
    call.request_id && `request ${call.request_id}`,
  ];
  const error = call.error ? `\n  error: ${call.error.trimEnd().replaceAll("\n", "\n    ")}` : "";
  return `${call.time} ${facts.filter(Boolean).join(", ")}${error}`;
}

export function textOf({ time, request_id, line }: Line, showsId: boolean): string {
  return showsId ? `${time} ${request_id ?? "-"} ${line}` : `${time} ${line}`;
}
