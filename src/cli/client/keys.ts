// The commands for API keys.

import type { KeyRequest } from "#api/console/key-operations.ts";
import { printable, tell } from "#cli/output.ts";
import { table } from "#cli/table.ts";
import { KEY_PREFIX, partsOf } from "#support/credentials.ts";
import { Problem } from "#support/problem.ts";
import { type ClientOptions, connect } from "./console-client.ts";
import { print } from "./terminal.ts";

export interface CreateOptions extends ClientOptions, Pick<KeyRequest, "scopes" | "functions"> {
  expiresIn?: string;
}

/** Standard output gets the key alone, so that a script can take it. */
export async function create(name: string, options: CreateOptions): Promise<void> {
  const { scopes, functions, expiresIn } = options;
  const made = await (await connect(options)).createKey({ name, scopes, functions, expires_in: expiresIn });
  tell(
    `Made the key ${made.id}${made.expires_at ? `, which expires at ${made.expires_at}` : ""}. It is shown only this once.`,
  );
  print(options, made, made.key);
}

export async function list(options: ClientOptions): Promise<void> {
  const keys = await (await connect(options)).keys();
  const rows = keys.map((key) => [
    key.id,
    key.name,
    key.scopes.join(),
    key.functions?.join() ?? "all",
    key.expires_at ?? "never",
    key.last_used_at ?? "never",
  ]);
  const text =
    rows.length > 0
      ? table(["ID", "NAME", "SCOPES", "FUNCTIONS", "EXPIRES", "LAST USED"], rows)
      : "There are no keys yet. Try `sless keys create NAME --scopes read`.";
  print(options, keys, text);
}

/** Someone who finds a leaked key has the key itself, and not its name. */
export async function revoke(given: string, options: ClientOptions): Promise<void> {
  const client = await connect(options);
  const wanted = given.startsWith(KEY_PREFIX) ? partsOf(KEY_PREFIX, given)[0] : given;
  const [key, other] = (await client.keys()).filter(({ id, name }) => id === wanted || name === wanted);
  if (!key) throw new Problem("not_found", "There is no such key. `sless keys list` shows them.");
  if (other) throw new Problem("conflict", `More than one key is named ${key.name}. Give its id.`);
  const result = await client.revokeKey(key.id);
  print(
    options,
    result,
    result.revoked.map(({ id, name }) => `Revoked ${printable(name)} (${id}).`).join("\n"),
  );
}
