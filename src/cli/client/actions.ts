// A tenant's commands for functions that exist, and for their record.

import { tell } from "#cli/output.ts";
import { table } from "#cli/table.ts";
import type { Dependent } from "#functions/dependents.ts";
import { ignoring, Problem } from "#support/problem.ts";
import { type ClientOptions, connect } from "./console-client.ts";
import { print, step } from "./terminal.ts";

export async function list(options: ClientOptions): Promise<void> {
  const functions = await (await connect(options)).list();
  const rows = functions.map(({ name, language, status, url, expires_at }) => [
    name,
    language ?? "",
    status,
    url ?? "",
    expires_at ?? "",
  ]);
  const text =
    rows.length > 0
      ? table(["NAME", "LANGUAGE", "STATUS", "URL", "EXPIRES"], rows)
      : "There are no functions yet. Try `sless deploy DIR`.";
  print(options, functions, text);
}

export async function remove(name: string, options: ClientOptions & { yes?: boolean }): Promise<void> {
  const client = await connect(options);
  // An earlier server has no such list, and the delete itself says whether the function is missing.
  const dependents = await client.dependents(name).catch(ignoring("not_found"));
  for (const dependent of dependents?.items ?? []) tell(describeDependent(dependent));
  // A script has nobody to ask.
  if (!options.yes && process.stdin.isTTY && !confirm(`Delete ${name}, with its history?`))
    throw new Problem("conflict", "Nothing was deleted.");
  print(options, await step(`Deleting ${name}`, () => client.remove(name)), `Deleted ${name}.`);
}

function describeDependent({ kind, name, outcome }: Dependent): string {
  const outcomes = {
    removed: "is deleted with it",
    rerouted: "gives its calls to its other functions",
    orphaned: "stays, with no function to call",
  };
  const subject = kind === "on_failure" || kind === "can_invoke" ? `${kind} of` : kind;
  return `The ${subject} ${name ?? "(hidden from this key)"} ${outcomes[outcome]}.`;
}

export async function audit(
  target: string | undefined,
  options: ClientOptions & { lines: number },
): Promise<void> {
  const { items } = await (await connect(options)).audit({ limit: options.lines, target });
  const rows = items.map(({ time, actor, door, action, target, changes, failure }) => [
    time,
    actor,
    door,
    failure ? `${action} (${failure})` : action,
    target,
    changes.join(", "),
  ]);
  print(options, items, table(["TIME", "WHO", "DOOR", "ACTION", "TARGET", "CHANGED"], rows));
}

export async function discard(name: string, options: ClientOptions & { yes?: boolean }): Promise<void> {
  const client = await connect(options);
  if ((await client.find(name))?.status === "ready")
    throw new Problem(
      "conflict",
      `The latest deploy of ${name} has not failed, so there is nothing to discard.`,
    );
  if (!options.yes && process.stdin.isTTY && !confirm(`Discard the code of ${name} that failed?`))
    throw new Problem("conflict", "Nothing was discarded.");
  const fn = await step(`Discarding the failed deploy of ${name}`, () => client.discard(name));
  print(options, fn, `The failed deploy is discarded. ${name} serves version ${fn.version}.`);
}
