import { MB } from "#support/bodies.ts";
import { coded, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import type { Bundle } from "./bundle.ts";
import { quoted } from "./paths.ts";

export interface ArchiveLimits {
  zippedBytes: number;
  unpackedBytes: number;
  files: number;
  /** As many as files unless given, and no fewer than by default. */
  folders?: number;
}

export const defaultArchiveLimits: ArchiveLimits = {
  zippedBytes: 50 * MB,
  unpackedBytes: 250 * MB,
  files: 20_000,
};

/** The limits for stored code, with room for the adapter. A limit below the default applies only to new code. */
export function limitsOnceStored(admitted: ArchiveLimits = defaultArchiveLimits): ArchiveLimits {
  const most = (limit: Exclude<keyof ArchiveLimits, "folders">): number =>
    Math.max(admitted[limit], defaultArchiveLimits[limit]);
  return {
    zippedBytes: most("zippedBytes") + MB,
    unpackedBytes: most("unpackedBytes") + MB,
    files: most("files") + 100,
  };
}

export function checkZippedSize(bytes: number, limits: ArchiveLimits = defaultArchiveLimits): void {
  if (bytes <= limits.zippedBytes) return;
  throw new Problem(
    "too_large",
    coded("zip_too_large", { size: sizeText(bytes), limit: sizeText(limits.zippedBytes) }),
  );
}

/** Checks code that was assembled in memory, and so was not counted while it was read. */
export function checkUnpacked({ files }: Bundle, limits?: ArchiveLimits): void {
  const counter = new SizeCounter(limits);
  for (const { path, content } of files) counter.addFile(path, content.length);
}

/** Counts files, folders and bytes, and throws as soon as a limit is exceeded. */
export class SizeCounter {
  private files = 0;
  private folders = 0;
  private bytes = 0;

  constructor(private readonly limits: ArchiveLimits = defaultArchiveLimits) {}

  addFile(path: string, size: number): void {
    const { files, unpackedBytes } = this.limits;
    this.files += 1;
    this.bytes += size;
    if (this.files > files) throw pastLimit(say("limit_files", { count: countText(files) }), path);
    if (this.bytes > unpackedBytes)
      throw pastLimit(say("limit_unpacked", { size: sizeText(unpackedBytes) }), path);
  }

  /** Folders take no space, but a few links between them can create billions of paths to visit. */
  addFolder(path: string): void {
    const limit = this.limits.folders ?? Math.max(this.limits.files, defaultArchiveLimits.files);
    this.folders += 1;
    if (this.folders > limit) throw pastLimit(say("limit_folders", { count: countText(limit) }), path);
  }
}

function pastLimit(limit: string, path: string): Problem {
  const advice = /(^|\/)node_modules\//.test(path) ? say("such_as_node_modules") : "";
  return new Problem("too_large", coded("code_past_limit", { limit, path: quoted(path), advice }));
}

function sizeText(bytes: number): string {
  return bytes < MB
    ? say("bytes", { size: countText(bytes) })
    : say("megabytes", { size: Math.ceil((bytes / MB) * 10) / 10 });
}

function countText(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}
