// The commands for versions and their traffic.
import { table } from "#cli/table.ts";
import type { VersionDiff } from "#functions/version-diff.ts";
import { Problem } from "#support/problem.ts";
import { type ClientOptions, connect } from "./console-client.ts";
import { print, step } from "./terminal.ts";

const FILES_SHOWN = 3;

export async function list(name: string, options: ClientOptions): Promise<void> {
  const { items } = await (await connect(options)).versions(name);
  const rows = items.map(({ version, percent, created_at, created_by, door, changes }) => [
    version,
    percent > 0 ? `${percent}%` : "",
    created_at ?? "",
    created_by ?? "",
    door ?? "",
    changes?.settings.map((it) => (it === "code" ? describeFiles(changes.files) : it)).join(", ") ?? "",
  ]);
  print(options, items, table(["VERSION", "CALLS", "CREATED", "BY", "DOOR", "CHANGED"], rows));
}

function describeFiles(files: string[]): string {
  return `code (${files.slice(0, FILES_SHOWN).join(", ")}${files.length > FILES_SHOWN ? ", …" : ""})`;
}

/** With no weights it shows them. */
export async function traffic(name: string, given: string[], options: ClientOptions): Promise<void> {
  const weights = weightsIn(given);
  const client = await connect(options);
  const fn = await (given.length > 0
    ? step(`Moving the calls of ${name}`, () => client.splitTraffic(name, weights))
    : client.find(name));
  if (!fn) throw new Problem("not_found", `The function ${name} does not exist.`);
  const rows = Object.entries(fn.traffic ?? {}).map(([version, percent]) => [version, `${percent}%`]);
  const rollout = fn.rollout_status?.state === "running" ? `\n\n${fn.rollout_status.message}` : "";
  const failed = given.length > 0 && fn.status === "failed" ? `\n\n${failedCodeNote(name)}` : "";
  print(options, fn, table(["VERSION", "CALLS"], rows) + rollout + failed);
}

function weightsIn(given: string[]): Record<string, number> {
  const weights: Record<string, number> = {};
  for (const text of given.flatMap((it) => it.split(","))) {
    const [, version, percent] = /^(\d+)=(\d+)%?$/.exec(text.trim()) ?? [];
    if (!version) throw new Problem("bad_request", `"${text}" is not VERSION=PERCENT, such as 4=20.`);
    if (version in weights) throw new Problem("bad_request", `Version ${version} is named twice.`);
    weights[version] = Number(percent);
  }
  return weights;
}

/** It sends a version's number, so that after a failed deploy the version that serves is not skipped. */
export async function rollback(name: string, options: ClientOptions & { to?: number }): Promise<void> {
  const client = await connect(options);
  const before = await client.find(name);
  const wanted = options.to ?? before?.rollback_version ?? undefined;
  const fn = await step(`Rolling ${name} back`, () => client.rollBack(name, wanted));
  if (options.to !== undefined && fn.version !== options.to)
    throw new Problem(
      "conflict",
      `This server does not know --to, and has gone back to the previous version of ${name}.`,
    );
  const lines = [`${name} serves ${fn.version ? `version ${fn.version}` : "its previous version"}.`];
  const [from, to] = [before?.version, fn.version];
  if (from && to && from !== to) {
    // The rollback is done, so a failure to describe it must not pass for its own.
    const diff = await client.diff(name, { from, to }).catch(() => undefined);
    lines.push(...(diff ? describeDiff(diff) : []));
  } else if (options.to === undefined && before?.status === "failed")
    lines.push("The deploy that failed never replaced it. To go further back, name a version with --to.");
  if (fn.status === "failed") lines.push(failedCodeNote(name));
  print(options, fn, lines.join("\n"));
}

function failedCodeNote(name: string): string {
  return `What failed to deploy is kept. Deploy it again, or run \`sless discard ${name}\`.`;
}

function describeDiff({ files, settings }: VersionDiff): string[] {
  const code = files.length > 0 ? [describeFiles(files.map(({ path }) => path))] : [];
  const others = settings.map(({ name, change, from, to }) =>
    // A variable's value does not belong in the log of a pipeline.
    name.includes(".") ? `${name}: ${change}` : `${name}: ${from ?? "none"} -> ${to ?? "none"}`,
  );
  return [...code, ...others].map((line) => `  ${line}`);
}
