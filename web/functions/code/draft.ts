// Code that is not deployed, as changes to the files that the server lists.
import type { EditRequest, FunctionView, Sources } from "#web/api/types.ts";
import type { Change, EditorFile } from "#web/editor/files.ts";
import { toBase64 } from "#web/shell/bytes.ts";

export interface Listing extends Sources {
  /** When it was asked for, by the browser's clock. */
  askedAt: number;
}

/** Files by path, and the entrypoint if that is to change. */
interface Changes<File> {
  files: ReadonlyMap<string, File | null>;
  entrypoint?: string;
}

type Identity = Pick<EditorFile, "sha256" | "executable">;

export interface CodeDraft extends Changes<EditorFile> {
  /** Of the code that it began from, and a time at which the server had that. */
  revision: string | null;
  basedAt: number;
  /** For making the function again, should it be deleted. */
  origin?: Pick<FunctionView, "language" | "private">;
  /** What a deploy has sent, until its answer comes. If that is lost, the listing shows whether it arrived. */
  sent?: Changes<Identity>;
  /** Why its latest deploy ended badly. */
  failure?: { message: string; isCertain: boolean };
}

export function emptyDraft({ revision, askedAt }: Listing, origin?: CodeDraft["origin"]): CodeDraft {
  return { revision, basedAt: askedAt, origin, files: new Map() };
}

export function withChanges(draft: CodeDraft, changes: Change[]): CodeDraft {
  return { ...draft, files: new Map([...draft.files, ...changes]) };
}

/** The later draft, with the earlier one's changes to whatever it leaves alone. */
export function combined(earlier: CodeDraft | undefined, later: CodeDraft): CodeDraft {
  const files = new Map([...(earlier?.files ?? []), ...later.files]);
  return { ...later, files, entrypoint: later.entrypoint ?? earlier?.entrypoint };
}

/** The changes that the listed code does not have already. */
export function missingFrom<File extends Identity>(listing: Listing, changes: Changes<File>): Changes<File> {
  const listed = new Map(listing.files.map((file) => [file.path, file]));
  const differs = ([path, file]: [string, File | null]): boolean =>
    file?.sha256 !== listed.get(path)?.sha256 || file?.executable !== listed.get(path)?.executable;
  return {
    files: new Map([...changes.files].filter(differs)),
    entrypoint: changes.entrypoint === (listing.entrypoint ?? "") ? undefined : changes.entrypoint,
  };
}

export function isEmpty({ files, entrypoint }: Changes<Identity>): boolean {
  return files.size === 0 && entrypoint === undefined;
}

export function identitiesOf({ files, entrypoint }: Changes<EditorFile>): Changes<Identity> {
  const identities = [...files].map(
    ([path, file]) => [path, file && { sha256: file.sha256, executable: file.executable }] as const,
  );
  return { files: new Map(identities), entrypoint };
}

/** Whether the listing may be from before what the draft knows, as when another tab has deployed. */
export function isBehind(listing: Listing, { basedAt }: CodeDraft): boolean {
  // A clock that was set back must not make every listing look old.
  return listing.askedAt < basedAt && basedAt <= Date.now();
}

/** The draft without what the server has for good. It is the same object if that is nothing. */
export function reconciled(draft: CodeDraft, listing: Listing): CodeDraft | undefined {
  if (isBehind(listing, draft) || listing.state === "trying") return draft;
  // While a deploy is on its way, a file that is back at its listed text may be about to differ from it.
  if (draft.sent && !isEmpty(missingFrom(listing, draft.sent))) return draft;
  const left = missingFrom(listing, draft);
  if (isEmpty(left)) return undefined;
  if (draft.sent) return { ...emptyDraft(listing, draft.origin), ...left };
  // A deploy from older code was refused for that alone.
  if (draft.revision !== listing.revision) return draft.failure ? { ...draft, failure: undefined } : draft;
  return left.files.size === draft.files.size && left.entrypoint === draft.entrypoint
    ? draft
    : { ...draft, ...left };
}

/** Whether the code has changed under a reconciled draft. */
export function isOutdated(draft: CodeDraft, listing: Listing): boolean {
  return draft.revision !== listing.revision && !isBehind(listing, draft) && listing.state !== "trying";
}

export function filesOf(listing: Listing, draft: CodeDraft | undefined): EditorFile[] {
  if (!draft) return listing.files;
  const written = [...draft.files.values()].filter((file) => file !== null);
  return [...listing.files.filter(({ path }) => !draft.files.has(path)), ...written];
}

/** A file that was only moved is sent as its old path. It is `lost` if the server no longer has its content. */
export function editOf(
  listing: Listing,
  files: CodeDraft["files"],
): { files: EditRequest["files"]; lost: string[] } {
  const pathsByDigest = new Map(listing.files.map(({ sha256, path }) => [sha256, path]));
  const lost: string[] = [];
  const describe = ({ path, sha256, executable, content }: EditorFile): EditRequest["files"][string] => {
    const from = pathsByDigest.get(sha256);
    if (from !== undefined) return { from, executable };
    if (content === undefined) lost.push(path);
    return typeof content === "object"
      ? { base64: toBase64(content), executable }
      : { text: content, executable };
  };
  return {
    files: Object.fromEntries([...files].map(([path, file]) => [path, file && describe(file)])),
    lost,
  };
}
