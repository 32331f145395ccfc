// Puts code into a plain Package, with no adapter, without ever leaving its Functions unable to start.

import { type Bundle, checkZippedSize, zipOf } from "#bundle/index.ts";
import type { WaitListener } from "#functions/build-wait.ts";
import { identify } from "#functions/code-identity.ts";
import { languageOfImage, languages } from "#languages/index.ts";
import { annotations } from "#store/labels.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { modify } from "#store/writes.ts";
import { waitUntil } from "#support/async.ts";
import { coded, say } from "#support/messages/index.ts";
import { ignoring, Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { type ArchiveStore, saveArchive } from "./archives.ts";
import { awaitBuild, createPackage, rewritePackage } from "./builds.ts";
import { recordOf } from "./code-identity.ts";
import { type Environment, Environments, Functions, type Package, Packages } from "./objects/kinds.ts";

export interface PackageSite {
  store: ObjectStore;
  archives: ArchiveStore;
  signal: AbortSignal;
  onWait?: WaitListener;
}

export interface PackageRequest {
  key: ObjectKey;
  environment: string;
  code: Bundle;
  /** Whether the code was given as one file rather than as a tree. */
  isBare: boolean;
  buildCommand?: string;
  /** Decided from the Environment and the code when left out. */
  build?: boolean;
}

/** The spec and the annotations of a Package that holds this code. */
export async function packageFor(site: PackageSite, request: PackageRequest): Promise<Package> {
  const { key, code, buildCommand } = request;
  const environment = await environmentOf(site, request);
  const build = request.build ?? (buildCommand !== undefined || callsForBuild(code, environment));
  if (build && !environment?.spec.builder?.image) throw noBuilder(request.environment, environment);

  const [only, ...others] = code.files;
  const asOneFile =
    !build && only && others.length === 0 && (request.isBare || environment?.spec.version === 1);
  const bytes = asOneFile ? only.content : await zipOf(code);
  checkZippedSize(bytes.length);
  const archive = await saveArchive(site.archives, key.namespace, bytes);
  return {
    metadata: {
      ...key,
      annotations: { ...recordOf(await identify(code), archive), [annotations.unsettled]: "true" },
    },
    spec: {
      environment: { namespace: key.namespace, name: request.environment },
      source: build ? archive : undefined,
      deployment: build ? undefined : archive,
      buildcmd: buildCommand,
    },
  };
}

/**
 * Creates the Package and waits for its build. One that fails or is cancelled is removed again,
 * and the same one left by a killed run is started afresh.
 */
export async function addPackage({ store, signal, onWait }: PackageSite, pkg: Package): Promise<Package> {
  const leftover = await store.get(Packages, pkg.metadata);
  if (leftover && !isSettled(leftover) && isSameRecord(leftover, pkg))
    await store.delete(Packages, pkg.metadata);
  const created = await createPackage(store, pkg);
  try {
    return await awaitBuild(store, created, signal, onWait);
  } catch (error) {
    await store.delete(Packages, pkg.metadata).catch(() => {});
    throw error;
  }
}

/**
 * Fission loads no Package that is building or has failed. So new source is built in a Package of its own,
 * and the live one receives it only together with the result.
 */
export async function replaceCode(site: PackageSite, wanted: Package): Promise<void> {
  const { store } = site;
  const key = wanted.metadata;
  await removeStagingPackage(store, key);
  const built =
    wanted.spec.source && (await addPackage(site, { metadata: stagingKey(key), spec: wanted.spec }));
  try {
    const rewritten = await rewritePackage(store, key, {
      edit(pkg) {
        pkg.metadata.annotations = { ...pkg.metadata.annotations, ...wanted.metadata.annotations };
        pkg.spec = { ...pkg.spec, ...wanted.spec, deployment: (built ?? wanted).spec.deployment };
      },
      status: { buildstatus: built ? "succeeded" : "none", buildlog: built?.status?.buildlog ?? "" },
    });
    await settle(store, rewritten);
  } finally {
    if (built) await removeStagingPackage(store, key);
  }
}

export async function removeStagingPackage(store: ObjectStore, key: ObjectKey): Promise<void> {
  await store.delete(Packages, stagingKey(key));
}

export function isSettled({ metadata }: Package): boolean {
  return !metadata.annotations?.[annotations.unsettled];
}

function isSameRecord(a: Package, b: Package): boolean {
  return a.metadata.annotations?.[annotations.code] === b.metadata.annotations?.[annotations.code];
}

/** Warm pods ignore a changed Package until their Function changes too. */
export async function settle(store: ObjectStore, pkg: Package): Promise<Package> {
  await refreshFunctions(store, pkg);
  return modify(
    store,
    Packages,
    pkg.metadata,
    ({ metadata }) => delete metadata.annotations?.[annotations.unsettled],
  );
}

export async function refreshFunctions(store: ObjectStore, { metadata }: Package): Promise<void> {
  const { items } = await store.list(Functions, { namespace: metadata.namespace });
  for (const fn of items.filter(({ spec }) => spec.package.packageref?.name === metadata.name)) {
    await modify(store, Functions, fn.metadata, ({ spec }) => {
      const { packageref } = spec.package;
      if (packageref?.name === metadata.name) packageref.resourceversion = metadata.resourceVersion;
    }).catch(ignoring("not_found"));
  }
}

/** Always the same for one Package, so that the next run clears what a killed one left. */
function stagingKey({ namespace, name }: ObjectKey): ObjectKey {
  return { namespace, name: `${name.slice(0, 48)}-next-${sha256Hex(name).slice(0, 8)}` };
}

const ENVIRONMENT_WAIT_MS = 30_000;

/** Where it matters, waits a little for an Environment that the same apply may be about to make. */
async function environmentOf(
  { store, signal }: PackageSite,
  request: PackageRequest,
): Promise<Environment | undefined> {
  const { code, build, buildCommand } = request;
  const mayNeedBuild =
    build ?? (buildCommand !== undefined || languages.some((language) => language.needsBuild(code)));
  const find = (): Promise<Environment | undefined> =>
    store.get(Environments, { ...request.key, name: request.environment });
  if (mayNeedBuild && !(await waitUntil(async () => Boolean(await find()), ENVIRONMENT_WAIT_MS, signal)))
    throw noBuilder(request.environment, undefined);
  return find();
}

/** Whether the code has dependencies that will go uninstalled, without anyone having asked for that. */
export async function lacksBuilder(
  { store }: PackageSite,
  { key, environment: name, code, build }: PackageRequest,
): Promise<boolean> {
  if (build !== undefined || !languages.some((language) => language.needsBuild(code))) return false;
  const environment = await store.get(Environments, { namespace: key.namespace, name });
  return (
    environment !== undefined &&
    !environment.spec.builder?.image &&
    languageOfImage(environment.spec.runtime.image)?.needsBuild(code) === true
  );
}

/** With a language that we do not know, a builder is taken to be there for a reason. */
function callsForBuild(code: Bundle, environment: Environment | undefined): boolean {
  if (!environment?.spec.builder?.image) return false;
  return languageOfImage(environment.spec.runtime.image)?.needsBuild(code) ?? true;
}

function noBuilder(name: string, environment: Environment | undefined): Problem {
  const lack = environment ? say("lacks_builder_image") : say("lacks_environment");
  return new Problem("build_failed", coded("package_cannot_be_built", { name, lack }));
}
