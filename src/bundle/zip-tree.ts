import { say } from "#support/messages/index.ts";
import { isExecutable } from "./bundle.ts";
import { type ArchiveLimits, checkZippedSize, SizeCounter } from "./limits.ts";
import { checkPath, duplicatePath, fileAndFolder, MAX_PATH_BYTES } from "./paths.ts";
import { type FolderNode, type TreeNode, unusable } from "./tree.ts";
import { entriesOf, unpack, type ZipFileEntry } from "./zip.ts";

type Member = ZipFolder | ZipFileEntry;

/** Arranges a zip's entries as folders. `pathOf` turns a stored name into a path, and may tidy it. */
export async function zipTree(
  bytes: Uint8Array,
  limits: ArchiveLimits | undefined,
  pathOf: (storedName: string) => string,
): Promise<FolderNode> {
  checkZippedSize(bytes.length, limits);
  const root = new ZipFolder(bytes);
  const entries = new SizeCounter(limits);
  const folders = new SizeCounter(limits);
  for await (const entry of entriesOf(bytes)) {
    const path = pathOf(entry.filename);
    if (entry.directory || path.endsWith("/")) {
      // Folder entries are not needed, but a zip with one that points outside is still refused.
      if (path !== "" && path !== "/") checkPath(path.replace(/\/$/, ""));
      entries.addFolder(path);
    } else {
      checkPath(path);
      // Sizes are counted later, after excludes are applied and links are followed.
      entries.addFile(path, 0);
      root.add(path, entry, folders);
    }
  }
  return root;
}

class ZipFolder implements FolderNode {
  readonly kind = "folder";
  readonly identity = this;
  private readonly members = new Map<string, Member>();
  private readonly linkTargets = new Map<string, Member | undefined>();

  constructor(
    private readonly zip: Uint8Array,
    private readonly parent?: ZipFolder,
  ) {}

  add(path: string, entry: ZipFileEntry, counter: SizeCounter): void {
    const names = path.split("/");
    const fileName = names.pop() ?? path;
    let folder: ZipFolder = this;
    for (const [depth, name] of names.entries()) {
      if (!folder.members.has(name)) {
        counter.addFolder(path);
        folder.members.set(name, new ZipFolder(this.zip, folder));
      }
      const next = folder.members.get(name);
      if (!(next instanceof ZipFolder)) throw fileAndFolder(names.slice(0, depth + 1).join("/"));
      folder = next;
    }
    const holder = folder.members.get(fileName);
    if (holder) throw holder instanceof ZipFolder ? fileAndFolder(path) : duplicatePath(path);
    folder.members.set(fileName, entry);
  }

  async names(): Promise<string[]> {
    return [...this.members.keys()];
  }

  async open(name: string): Promise<TreeNode> {
    const member = await this.lookUp(name);
    if (!member) return unusable(say("link_leads_outside"));
    if (member instanceof ZipFolder) return member;
    if (member.encrypted) return unusable(say("file_encrypted"));
    return {
      kind: "file",
      size: member.uncompressedSize,
      executable: isExecutable(member.unixMode ?? 0),
      read: () => unpack(this.zip, member),
    };
  }

  private async lookUp(name: string): Promise<Member | undefined> {
    if (name === "" || name === ".") return this;
    if (name === "..") return this.parent;
    const member = this.members.get(name);
    if (!member || member instanceof ZipFolder || !member.symlink || member.encrypted) return member;
    if (!this.linkTargets.has(name)) {
      // The placeholder makes a loop of links resolve to undefined.
      this.linkTargets.set(name, undefined);
      this.linkTargets.set(name, await this.follow(member));
    }
    return this.linkTargets.get(name);
  }

  private async follow(link: ZipFileEntry): Promise<Member | undefined> {
    if (link.uncompressedSize > MAX_PATH_BYTES) return undefined;
    const target = new TextDecoder().decode(await unpack(this.zip, link));
    if (target.startsWith("/")) return undefined;
    let member: Member | undefined = this;
    for (const name of target.split("/")) {
      if (!(member instanceof ZipFolder)) return undefined;
      member = await member.lookUp(name);
    }
    return member;
  }
}
