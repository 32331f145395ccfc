import type { SourceFile, Sources } from "#web/api/types.ts";

/** New text by path, or null for a file that is removed. */
export type Changes = ReadonlyMap<string, string | null>;

/** Work that is not deployed, and the code that it began from. */
export interface Draft {
  base: Sources;
  changes: Changes;
}

function holds({ files }: Sources, path: string, text: string | null): boolean {
  const file = files.find((file) => file.path === path);
  return text === null ? !file : file?.text === text;
}

/** Nothing, if the changes change nothing. */
export function draftOf(base: Sources, changes: Iterable<[string, string | null]>): Draft | undefined {
  const real = [...new Map(changes)].filter(([path, text]) => !holds(base, path, text));
  return real.length > 0 ? { base, changes: new Map(real) } : undefined;
}

export function filesOf({ base, changes }: Draft): SourceFile[] {
  const written = [...changes].flatMap(([path, text]) =>
    text === null
      ? []
      : { path, text, size: text.length, sha256: "", executable: false, binary: false, vendored: false },
  );
  return [...base.files.filter(({ path }) => !changes.has(path)), ...written].sort((a, b) =>
    a.path.localeCompare(b.path),
  );
}

/** What is left to deploy once the server has what was sent: whatever was typed meanwhile. */
export function afterDeploy(current: Draft | undefined, sent: Draft, latest: Sources): Draft | undefined {
  if (![...sent.changes].every(([path, text]) => holds(latest, path, text))) return current;
  const original = (path: string): [string, string | null] => [
    path,
    sent.base.files.find((file) => file.path === path)?.text ?? null,
  ];
  return draftOf(latest, [...[...sent.changes.keys()].map(original), ...(current?.changes ?? [])]);
}
