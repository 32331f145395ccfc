// Calls a function now or later, and shows what became of a later call.
import { harmless, tell } from "#cli/output.ts";
import { pause } from "#support/async.ts";
import { parseJson } from "#support/json.ts";
import { messageOf, Problem } from "#support/problem.ts";
import { type ClientOptions, connect } from "./console-client.ts";
import { exitCodes } from "./failure.ts";
import { print } from "./terminal.ts";

const POLL_MS = 500;

export interface InvokeOptions extends ClientOptions {
  data?: string;
  method?: string;
  path?: string;
  header?: Record<string, string>;
  version?: number;
  async?: boolean;
}

export async function invoke(name: string, options: InvokeOptions): Promise<void> {
  const body = await bodyOf(options.data);
  const isJson = body && parseJson(Buffer.from(body).toString()) !== undefined;
  const headers = {
    ...(body && { "content-type": isJson ? "application/json" : "text/plain" }),
    ...options.header,
  };
  const query = {
    method: options.method?.toUpperCase(),
    path: options.path,
    version: options.version?.toString(),
    headers: JSON.stringify(headers),
  };
  const client = await connect(options);
  if (options.async) {
    const { id } = await client.invokeLater(name, { query, body });
    if (!id) throw new Problem("conflict", "This server has no async calls, so it made the call at once.");
    return print(options, { id }, id);
  }
  // A server that has no versions would ignore the number, and call the live code.
  if (options.version !== undefined) await client.versions(name);
  const result = await client.invoke(name, { query: { ...query, full_timeout: "true" }, body });

  const { status, latency_ms, response_raw, response_base64, error } = result;
  if (error || status >= 400) process.exitCode = exitCodes.functionFailed;
  if (options.json) return print(options, result, "");
  if (error) return tell(`sless: ${error}`);
  await printAnswer(response_raw, response_base64);
  tell(`${status} in ${latency_ms} ms`);
}

export async function result(id: string, options: ClientOptions & { wait?: boolean }): Promise<void> {
  const client = await connect(options);
  let call = await client.asyncCall(id);
  while (options.wait && !call.ended_at) {
    await pause(POLL_MS);
    call = await client.asyncCall(id);
  }
  const { state, attempts, error } = call;
  if (state === "failed") process.exitCode = exitCodes.functionFailed;
  if (options.json) return print(options, call, "");
  if (state === "succeeded") await printAnswer(call.result ?? "");
  const notes = [
    `${state}, with ${attempts} ${attempts === 1 ? "attempt" : "attempts"}`,
    call.result_truncated && "The result is cut short.",
    error && `${error}\nFor its lines: sless logs ${call.function} --request ${id}`,
  ];
  tell(notes.filter(Boolean).join("\n"));
}

/** A pipe gets the exact bytes, and a terminal only text. */
async function printAnswer(text: string, base64?: string): Promise<void> {
  if (base64 && !process.stdout.isTTY)
    return void (await Bun.write(Bun.stdout, Buffer.from(base64, "base64")));
  const ending = process.stdout.isTTY && !text.endsWith("\n") ? "\n" : "";
  await Bun.write(Bun.stdout, harmless(text) + ending);
}

/** As in curl: `@file`, `@-` for standard input, or the text itself. */
async function bodyOf(data: string | undefined): Promise<Uint8Array | undefined> {
  if (!data?.startsWith("@")) return data === undefined ? undefined : Buffer.from(data);
  return (data === "@-" ? Bun.stdin : Bun.file(data.slice(1))).bytes().catch((error) => {
    throw new Problem("bad_request", `--data: ${messageOf(error)}`);
  });
}
