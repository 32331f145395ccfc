import { totalmem } from "node:os";
import { functionDefaults } from "#backends/fission/objects/constants.ts";
import { type ArchiveLimits, limitsOnceStored } from "#bundle/index.ts";

export const MIB = 1024 * 1024;

export interface EngineLimits {
  /** Function processes on the whole machine, and in one namespace. */
  processes: number;
  processesPerNamespace: number;
  /** Generic processes kept ready, for each language in use. */
  warmProcesses: number;
  /** How long code may take to load, unless its Function allows longer. */
  loadMs: number;
  builds: number;
  buildMs: number;
  /** How long a build waits for an Environment that does not exist yet. */
  environmentWaitMs: number;
  /** How long an upload may wait for a Package to name it. */
  uploadGraceMs: number;
  /** What a Package may hold, and a build may leave. */
  archive: ArchiveLimits;
}

export function defaultLimits(): EngineLimits {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const processes = Math.min(Math.max(Math.floor(memory / (128 * MIB)), 8), 128);
  return {
    processes,
    processesPerNamespace: Math.floor(processes / 2),
    warmProcesses: 2,
    loadMs: functionDefaults.specializationTimeout * 1000,
    builds: 2,
    buildMs: 10 * 60_000,
    environmentWaitMs: 10_000,
    uploadGraceMs: 10 * 60_000,
    archive: limitsOnceStored(),
  };
}
