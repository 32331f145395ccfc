import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type Bundle, checkZippedSize, limitsOnceStored, writeZip } from "#bundle/index.ts";
import type { AdapterSettings } from "#fission/adapter.ts";
import { fingerprintOf, holdsCode, saveArchive } from "#fission/archives.ts";
import { createPackage, isReady } from "#fission/builds.ts";
import { identityOf, recordOf } from "#fission/code-identity.ts";
import { type Language, languageNamed, languageOfImage, languages } from "#fission/languages/index.ts";
import { annotations, isPlatformMade, labels } from "#fission/marks.ts";
import { type Environment, Environments, type Package, Packages } from "#fission/objects/kinds.ts";
import { Secrets } from "#objects/core-kinds.ts";
import { formatKey, type ObjectKey } from "#objects/store.ts";
import { ensure } from "#objects/writes.ts";
import { Problem } from "#support/problem.ts";
import { authoredCode, type Current, soundVersionOf } from "./current.ts";
import { environmentFor, memoryMbOf } from "./environments.ts";
import type { DeployRequest, FunctionSettings } from "./simple-functions.ts";
import type { Site } from "./site.ts";
import { type Intent, newVersionId, partOf, secretFor, type Version, variablesOf } from "./version.ts";

/** A request with everything that it left open decided. */
export interface Draft {
  key: ObjectKey;
  settings: FunctionSettings;
  language: Language;
  code: Bundle;
  entrypoint: string;
  environment: Environment;
  detaches: boolean;
  convention: DeployRequest["convention"];
}

export async function draftOf(
  site: Site,
  request: DeployRequest,
  current: Current | undefined,
): Promise<Draft> {
  const { key, settings, convention, detaches = false } = request;
  const language = languageNamed(settings.runtime);
  if (!language) {
    const known = languages.map(({ name }) => name).join(", ");
    throw new Problem("invalid", `runtime: "${settings.runtime}" is not one of ${known}.`);
  }
  const code = request.code ?? (await authoredCode(site, current?.pkg, current?.language));
  const entrypoint = language.entrypointOf(code, settings.entrypoint);
  const environment = settings.environment
    ? await ownEnvironment(site, { ...key, name: settings.environment }, language, code)
    : environmentFor(key.namespace, language, { memoryMb: settings.memoryMb, maxMemoryMb: site.maxMemoryMb });
  return { key, settings, language, code, entrypoint, environment, detaches, convention };
}

async function ownEnvironment(
  { store }: Site,
  key: ObjectKey,
  language: Language,
  code: Bundle,
): Promise<Environment> {
  const environment = await store.get(Environments, key);
  const refuse = (flaw: string): Problem => new Problem("invalid", `environment: ${key.name} ${flaw}.`);
  if (!environment) throw refuse("does not exist");
  if (languageOfImage(environment.spec.runtime.image) !== language)
    throw refuse(`does not run ${language.name}`);
  if ((environment.spec.version === 1) !== (language.environmentVersion === 1))
    throw refuse(`must have version ${language.environmentVersion}`);
  if (language.needsBuild(code) && !environment.spec.builder?.image)
    throw refuse("has no builder, and the code needs one");
  return environment;
}

/** The live version, if it is what the draft asks for. Then nothing is built or loaded again. */
export function matchingVersion(draft: Draft, current: Current | undefined): Version | undefined {
  const version = current && soundVersionOf(current);
  if (!version) return undefined;
  const { env, secretEnv } = draft.settings;
  const matches =
    current.code?.hash === draft.code.hash &&
    version.adapter.entrypoint === draft.entrypoint &&
    version.pkg.spec.environment.name === draft.environment.metadata.name &&
    current.environment !== undefined &&
    memoryMbOf(current.environment) === memoryMbOf(draft.environment) &&
    isDeepStrictEqual(variablesOf(version), { env, secretEnv });
  return matches ? version : undefined;
}

/** Stores a new version, which nothing runs yet. The Package comes first, since it is what recovery finds. */
export async function stageVersion(site: Site, draft: Draft, current: Current | undefined): Promise<Version> {
  const { store, lock } = site;
  const { key, language, code, entrypoint, environment } = draft;
  const { env, secretEnv, ...outer } = draft.settings;
  const { files, bare, functionName } = language.adapt(code, entrypoint);
  const bytes = bare ?? (await writeZip(files));
  checkZippedSize(bytes.length, limitsOnceStored(site.limits));
  const archive = await saveArchive(site.archives, key.namespace, bytes);
  const archives = language.needsBuild(code)
    ? { source: archive, deployment: earlierBuild(archive, current) }
    : { deployment: archive };

  const id = newVersionId();
  const intent: Intent = {
    format: 1,
    id,
    functionName,
    secrets: secretsFor(secretEnv, current?.version),
    settings: outer,
    acceptedAt: draft.detaches && !archives.deployment ? Date.now() : undefined,
  };
  const adapter: AdapterSettings = {
    format: 1,
    version: id,
    entrypoint,
    env: { ...env, ...secretEnv },
    probeKey: randomBytes(16).toString("hex"),
    convention: draft.convention,
  };
  const draftPackage: Package = {
    metadata: {
      namespace: key.namespace,
      name: await packageNameFor(site, key, { id, isFirst: !current }),
      labels: { ...partOf(key), [labels.deploying]: "true" },
      annotations: { ...recordOf(identityOf(code), archive), [annotations.intent]: JSON.stringify(intent) },
    },
    spec: {
      environment: { namespace: key.namespace, name: environment.metadata.name },
      ...archives,
    },
  };

  // Under the lock, so that the Environment is not released before the Package names it.
  const pkg = await lock.run(key.namespace, async () => {
    if (!current) await site.admitNew?.(key);
    if (!outer.environment) await provideEnvironment(site, draft);
    return createPackage(store, draftPackage);
  });
  await store.create(Secrets, secretFor(key, adapter));
  return { pkg, intent, adapter };
}

async function provideEnvironment({ store }: Site, { environment, settings }: Draft): Promise<void> {
  const stored = await ensure(store, Environments, environment);
  if (!isPlatformMade(stored)) {
    throw new Problem(
      "already_exists",
      `Simple functions need the name of the Environment ${formatKey(stored.metadata)}. Rename that one.`,
    );
  }
  if (memoryMbOf(stored) === settings.memoryMb) return;
  await store.update(Environments, {
    ...stored,
    spec: { ...stored.spec, resources: environment.spec.resources },
  });
}

async function packageNameFor(
  { store }: Site,
  { namespace, name }: ObjectKey,
  { id, isFirst }: { id: string; isFirst: boolean },
): Promise<string> {
  const plain = `${name}-pkg`;
  return isFirst && !(await store.get(Packages, { namespace, name: plain })) ? plain : `${plain}-${id}`;
}

/** A change of settings alone installs no dependency again. */
function earlierBuild(
  source: NonNullable<Package["spec"]["source"]>,
  current: Current | undefined,
): Package["spec"]["deployment"] {
  const live = current?.pkg;
  if (!live || !isReady(live) || !holdsCode(live.spec.source)) return undefined;
  return fingerprintOf(live.spec.source) === fingerprintOf(source) ? live.spec.deployment : undefined;
}

function secretsFor(secretEnv: Record<string, string>, live: Version | undefined): Intent["secrets"] {
  if (live && isDeepStrictEqual(variablesOf(live).secretEnv, secretEnv)) return live.intent.secrets;
  // Random rather than a digest, from which a weak secret could be guessed.
  return { names: Object.keys(secretEnv).sort(), revision: randomBytes(8).toString("hex") };
}
