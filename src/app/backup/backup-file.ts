// A backup is a gzipped tar file: its manifest, then a data directory's files or a cluster's objects, then their checksums.
import { createHash, type Hash } from "node:crypto";
import { createReadStream, read } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { constants, createGunzip, createGzip } from "node:zlib";
import { extract, type Header, type Pack, pack } from "tar-stream";
import { z } from "zod";
import { MB } from "#support/bodies.ts";
import { parseJson } from "#support/json.ts";
import { isProblem, messageOf, Problem } from "#support/problem.ts";

const FORMAT = 1;
const MANIFEST = "sless-backup.json";
/** In the format of `sha256sum`. */
const CHECKSUMS = "SHA256SUMS";
const CHUNK_BYTES = MB / 4;

/** A stream that is destroyed closes its descriptor, even without `autoClose`, and these are not its own. */
const LEAVING_OPEN = { read, close: (_: number, done: () => void): void => done() };

const manifestSchema = z.object({
  release: z.string(),
  takenAt: z.iso.datetime(),
  /** The settings that kept some of the installation's data elsewhere. */
  outsideStores: z.array(z.string()),
  /** Only in a cluster's backup: the installation's own namespace. */
  cluster: z.object({ home: z.string() }).optional(),
});

export type Manifest = z.infer<typeof manifestSchema>;

export interface Entry {
  path: string;
  descriptor: number;
  size: number;
}

/** The files that a backup of one machine, or of a cluster, may have and must have. */
export interface Layout {
  isCluster: boolean;
  isKept(path: string): boolean;
  required: string[];
}

type Chunks = AsyncIterable<Uint8Array>;
type Entries = AsyncGenerator<{ header: Header; content: Chunks }, void>;
type Save = (path: string, content: Chunks) => Promise<void>;

/** Resolves once `write` has taken all of the backup's bytes. */
export async function writeBackup(
  manifest: Manifest,
  entries: Entry[],
  write: (chunks: Chunks) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const tar = pack();
  addEntries(tar, manifest, entries).catch((error) => tar.destroy(error));
  // Most of the bytes are zip files, which no effort makes smaller.
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: CHUNK_BYTES });
  await pipeline(Readable.from(tar as Chunks, { objectMode: false }), gzip, write, { signal });
}

async function addEntries(tar: Pack, manifest: Manifest, entries: Entry[]): Promise<void> {
  const common = { mode: 0o600, mtime: new Date(manifest.takenAt) };
  const text = `${JSON.stringify({ format: FORMAT, ...manifest }, null, 2)}\n`;
  tar.entry({ ...common, name: MANIFEST }, text);
  let checksums = checksumLine(MANIFEST, createHash("sha256").update(text));
  for (const { path, descriptor: fd, size } of entries) {
    const hash = createHash("sha256");
    const file = createReadStream("", { fd, start: 0, fs: LEAVING_OPEN, highWaterMark: CHUNK_BYTES });
    const sink = tar.entry({ ...common, name: path, size }) as unknown as NodeJS.WritableStream;
    await pipeline(hashed(file, hash), sink);
    checksums += checksumLine(path, hash);
  }
  tar.entry({ ...common, name: CHECKSUMS }, checksums);
  tar.finalize();
}

/** Gives each file to `save`. None can be trusted until this resolves, since the checksums come last. */
export async function readBackup(
  source: Readable,
  save: Save,
  signal: AbortSignal,
  layout: Layout,
): Promise<Manifest> {
  const entries = entriesOf(source, signal);
  try {
    const hash = createHash("sha256");
    const manifest = await readManifest(entries, hash).catch(ifMalformed(noBackup));
    if (layout.isCluster !== (manifest.cluster !== undefined)) throw otherKind(manifest);
    await readFiles(entries, save, checksumLine(MANIFEST, hash), layout).catch(ifMalformed(damaged));
    return manifest;
  } finally {
    await entries.return();
  }
}

async function readManifest(entries: Entries, hash: Hash): Promise<Manifest> {
  const { value: first } = await entries.next();
  if (!first || first.header.name !== MANIFEST || first.header.size > MB) throw noBackup();
  const fields = Object(parseJson(await textOf(hashed(first.content, hash))));
  if (fields.format > FORMAT) {
    throw new Problem(
      "invalid",
      `It has format ${fields.format}, and this release reads ${FORMAT}. Upgrade sless.`,
    );
  }
  const { data } = manifestSchema.safeParse(fields);
  if (!data || fields.format !== FORMAT) throw damaged(`its ${MANIFEST} cannot be read`);
  return data;
}

async function readFiles(
  entries: Entries,
  save: Save,
  firstChecksum: string,
  { isKept, required }: Layout,
): Promise<void> {
  let checksums = firstChecksum;
  const paths = new Set<string>();
  for await (const { header, content } of entries) {
    const { name, type, size } = header;
    const isExpected = name === CHECKSUMS || isKept(name);
    if (type !== "file" || !isExpected || paths.has(name) || paths.has(CHECKSUMS))
      throw damaged(`it holds the ${type} ${JSON.stringify(name)}, which \`sless backup\` did not put there`);
    paths.add(name);
    if (name !== CHECKSUMS) {
      const hash = createHash("sha256");
      await save(name, hashed(content, hash));
      checksums += checksumLine(name, hash);
    } else if (size !== checksums.length || (await textOf(content)) !== checksums)
      throw damaged("its files do not match their checksums");
  }
  const missing = [CHECKSUMS, ...required].find((path) => !paths.has(path));
  if (missing) throw damaged(`it has no ${missing}`);
}

/** It reads no further than the first header, so a damaged backup counts too. */
export async function beginsAsBackup(path: string): Promise<boolean> {
  try {
    for await (const { header } of entriesOf(createReadStream(path))) return header.name === MANIFEST;
  } catch (error) {
    if (!isMalformed(error)) throw error;
  }
  return false;
}

async function* entriesOf(source: Readable, signal?: AbortSignal): Entries {
  const tar = extract();
  const gunzip = createGunzip({ chunkSize: CHUNK_BYTES });
  const piped = pipeline(source, gunzip, tar as unknown as NodeJS.WritableStream, { signal });
  // A failure also destroys `tar`, and is thrown from there.
  piped.catch(() => {});
  for await (const entry of tar) yield { header: entry.header, content: entry as Chunks };
  await piped;
}

async function* hashed(chunks: Chunks, hash: Hash): Chunks {
  for await (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
}

async function textOf(chunks: Chunks): Promise<string> {
  return Buffer.concat(await Array.fromAsync(chunks)).toString();
}

function checksumLine(path: string, hash: Hash): string {
  return `${hash.digest("hex")}  ${path}\n`;
}

/** Whether gzip or tar refused the bytes, as opposed to a failed system call or a request to stop. */
function isMalformed(error: unknown): boolean {
  return error instanceof Error && !isProblem(error) && !("syscall" in error) && error.name !== "AbortError";
}

function ifMalformed(problemOf: (cause: string) => Problem): (error: unknown) => never {
  return (error) => {
    throw isMalformed(error) ? problemOf(messageOf(error)) : error;
  };
}

function noBackup(): Problem {
  return new Problem("invalid", "It is not a file that `sless backup` wrote, or its beginning is damaged.");
}

function otherKind({ cluster }: Manifest): Problem {
  return new Problem(
    "invalid",
    cluster
      ? "It is the backup of a cluster. Name the new cluster with --kubeconfig."
      : "It is the backup of one machine, which cannot become a cluster. Leave out --kubeconfig.",
  );
}

function damaged(cause: string): Problem {
  return new Problem("invalid", `It is damaged or cut short: ${cause.replace(/[.?]$/, "")}.`);
}
