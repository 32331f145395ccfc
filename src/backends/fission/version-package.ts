// On Fission a version is a Package. Its record is an annotation, and its state is in labels.

import { type Package, Packages } from "#backends/fission/objects/kinds.ts";
import type { Backend } from "#functions/backend.ts";
import { withDefaults } from "#functions/settings.ts";
import type { Version, VersionRecord } from "#functions/version.ts";
import { type LoadReport, loadReportSchema } from "#languages/adapter.ts";
import { languageNamed } from "#languages/index.ts";
import { annotations, labels, OPERATOR } from "#store/labels.ts";
import type { Labels, ObjectKey, ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { parseJson } from "#support/json.ts";
import { fingerprintOf } from "./archives.ts";
import { isReady, waitReasonOf } from "./builds.ts";
import { authoredArchive, type CodeReader, recordedIdentity } from "./code-identity.ts";
import type { DeployTarget } from "./deploy-target.ts";

export interface PackageRecord extends VersionRecord {
  /** The adapter's entrypoint, which is what Fission loads. */
  functionName: string;
  /** Of its Environment. Release 0.1.20 stored none, and used the language's image without a tag. */
  image?: string;
}

/** The label in which release 0.1.20 named a function's sless.io object. */
export const LEGACY_OWNER = "owner-uid";

export function recordIn(pkg: Package): PackageRecord | undefined {
  const record = Object(parseJson(pkg.metadata.annotations?.[annotations.intent]));
  if (record.format !== 1) return undefined;
  const { [LEGACY_OWNER]: owner, ...labels } = record.settings.labels;
  const isLegacy = owner && record.settings.managedBy === OPERATOR;
  return isLegacy
    ? { ...record, settings: { ...record.settings, labels, owner, convention: "event" } }
    : record;
}

/** A Package that sless did not make has no record, and reads as a version with no id. */
export function versionOf(key: ObjectKey, pkg: Package): Version {
  const { metadata, spec, status } = pkg;
  const failure = metadata.annotations?.[annotations.failure];
  const record = recordIn(pkg);
  const archive = authoredArchive(pkg);
  const isDeploying = metadata.labels?.[labels.deploying] === "true";
  return {
    createdAt: metadata.creationTimestamp,
    ...(record ?? {
      format: 1,
      id: "",
      secrets: { names: [], revision: "" },
      settings: withDefaults({ runtime: "", labels: {}, verify: "auto" }),
    }),
    key,
    name: metadata.name,
    state: isDeploying ? "deploying" : failure === undefined ? "deployed" : "failed",
    failure,
    loadReport: loadReportOf(pkg, record),
    code: archive && (recordedIdentity(pkg, archive) ?? { hash: fingerprintOf(archive), files: {} }),
    build: isReady(pkg) ? "succeeded" : status?.buildstatus === "failed" ? "failed" : "running",
    buildWait: waitReasonOf(pkg),
    image: record?.image ?? languageNamed(record?.settings.runtime ?? "")?.image.split(":")[0],
    environment: spec.environment.name,
  };
}

function loadReportOf({ metadata }: Package, record: PackageRecord | undefined): LoadReport {
  const recorded = metadata.annotations?.[annotations.loadReport];
  if (recorded !== undefined) return loadReportSchema.safeParse(parseJson(recorded)).data ?? {};
  // Release 0.1.20 recorded nothing, and had one style for each API.
  return record ? { style: record.settings.convention ?? "fission" } : {};
}

export function packageKeyOf({ key, name }: Version): ObjectKey {
  return { namespace: key.namespace, name };
}

export async function updatePackage(
  store: ObjectStore,
  version: Version,
  changes: Parameters<Backend["updateVersion"]>[1],
): Promise<void> {
  const { state, failure, loadReport, number } = changes;
  await modify(store, Packages, packageKeyOf(version), (pkg) => {
    const notes = { ...pkg.metadata.annotations };
    if (number) notes[annotations.intent] = JSON.stringify({ ...recordIn(pkg), number });
    if (loadReport) notes[annotations.loadReport] = JSON.stringify(loadReport);
    if (failure !== undefined) notes[annotations.failure] ??= failure;
    else if (state) delete notes[annotations.failure];
    pkg.metadata.annotations = notes;
    if (state) pkg.metadata.labels = labelsFor(state, pkg.metadata.labels);
  });
}

function labelsFor(state: Version["state"], present: Labels = {}): Labels {
  const { [labels.deploying]: _deploying, [labels.failed]: _failed, ...others } = present;
  return state === "deployed" ? others : { ...others, [labels[state]]: "true" };
}

export function codeReaderFor({ archives, limits }: DeployTarget, { settings }: Version): CodeReader {
  return { archives, limits, language: settings };
}
