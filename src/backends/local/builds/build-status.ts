import { holdsCode } from "#backends/fission/archives.ts";
import type { Package } from "#backends/fission/objects/kinds.ts";

export type BuildStatus = "pending" | "running" | "succeeded" | "failed" | "none";

/** Returns the Package's build status, or the default that Fission's webhook would set. */
export function buildStatusOf({ spec, status }: Package): BuildStatus {
  if (status?.buildstatus) return status.buildstatus;
  if (holdsCode(spec.deployment)) return "none";
  return holdsCode(spec.source) ? "pending" : "failed";
}

export function withStatus(owner: Package, buildstatus: BuildStatus, buildlog?: string): Package {
  const lastUpdateTimestamp = new Date().toISOString().replace(/\.\d+Z$/, "Z");
  return { ...owner, status: { buildstatus, buildlog, lastUpdateTimestamp } };
}
