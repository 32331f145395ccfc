import { lstatSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { BUILD_FOLDER } from "#languages/adapter.ts";
import { SEALED_FILE, VARIABLES_VARIABLE } from "#languages/build-order.ts";
import type { Build } from "./build.ts";
import { entriesUnder, isInstalled } from "./files.ts";
import { spellingsOf } from "./redact.ts";

/** A shorter text turns up in files by chance. */
const SHORTEST_LEAK = 8;
const MOST_NAMED = 5;

export function readVariables(): Record<string, string> {
  const given = process.env[VARIABLES_VARIABLE];
  delete process.env[VARIABLES_VARIABLE];
  const argument = process.argv[2]?.replace("--key=", "");
  if (!argument) return JSON.parse(given || "{}");
  const key = Buffer.from(argument, "base64url");
  const sealed = readFileSync(join(BUILD_FOLDER, SEALED_FILE));
  return JSON.parse(Buffer.from(sealed.map((byte, index) => byte ^ key.readUInt8(index))).toString());
}

function leakSpellingsOf(value: string): string[] {
  return spellingsOf(value).filter((text) => text.length >= SHORTEST_LEAK);
}

/** Whether any of these files or folders holds the value of one of the build's variables. */
export function holdVariable(build: Build, paths: string[]): boolean {
  const spellings = Object.values(build.variables).flatMap(leakSpellingsOf);
  const holds = (path: string): boolean => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) return readdirSync(path).some((name) => holds(join(path, name)));
    if (!stats?.isFile()) return false;
    const content = path.endsWith("install-state.gz") ? gunzipSync(readFileSync(path)) : readFileSync(path);
    return spellings.some((text) => content.includes(text));
  };
  return spellings.length > 0 && paths.some(holds);
}

/** The time by the clock that stamps files, which lags behind `Date.now()` by some milliseconds. */
export function fileTime({ scratch }: Pick<Build, "scratch">): number {
  const path = join(scratch, "clock");
  writeFileSync(path, "now");
  return statSync(path).mtimeMs;
}

/** Looks through what the project's own scripts wrote. */
export function warnOfLeaks(build: Build, times: { startedAt: number; installedAt: number }): void {
  const secrets = Object.entries(build.variables).filter(([, value]) => value.length >= SHORTEST_LEAK);
  if (secrets.length === 0) return;
  const written = [...entriesUnder(build.root)]
    .filter(({ entry }) => entry.isFile())
    .map(({ path }) => relative(build.root, path))
    .filter((path) => statSync(path).mtimeMs >= (isInstalled(path) ? times.installedAt : times.startedAt));
  for (const [name, value] of secrets) {
    const spellings = leakSpellingsOf(value);
    const files = written.filter((path) => {
      const content = readFileSync(path);
      return spellings.some((text) => content.includes(text));
    });
    const listed = files.slice(0, MOST_NAMED).join(", ");
    if (listed)
      build.warn(`The build wrote the value of ${name} into ${listed}, where it is stored with the code.`);
  }
}
