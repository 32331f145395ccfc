import { totalmem } from "node:os";
import { functionDefaults } from "#backends/fission/objects/constants.ts";
import { type ArchiveLimits, limitsOnceStored } from "#bundle/index.ts";
import { MB } from "#support/bodies.ts";

export interface EngineLimits {
  /** The limits on function processes, for the whole machine and for one namespace. */
  processes: number;
  processesPerNamespace: number;
  /** How many generic processes are kept ready for each language in use. */
  warmProcesses: number;
  /** How long code may take to load, unless its Function allows longer. */
  loadMs: number;
  /** Builds at once, of which one namespace may have half. */
  builds: number;
  buildDiskBytes: number;
  buildMs: number;
  /** How long a build waits for an Environment that does not exist yet. */
  environmentWaitMs: number;
  /** How long an upload is kept while no Package refers to it. */
  uploadGraceMs: number;
  /** The limits on a Package's archives and on a build's output. */
  archive: ArchiveLimits;
}

export function defaultLimits(): EngineLimits {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const processes = Math.min(Math.max(Math.floor(memory / (128 * MB)), 8), 128);
  return {
    processes,
    processesPerNamespace: Math.floor(processes / 2),
    warmProcesses: 2,
    loadMs: functionDefaults.specializationTimeout * 1000,
    builds: 4,
    buildDiskBytes: 2048 * MB,
    buildMs: 10 * 60_000,
    environmentWaitMs: 10_000,
    uploadGraceMs: 10 * 60_000,
    archive: limitsOnceStored(),
  };
}
