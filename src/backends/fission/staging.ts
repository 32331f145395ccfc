import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  type Archive,
  type Environment,
  Environments,
  type Package,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import { type Bundle, checkZippedSize, limitsOnceStored, writeZip } from "#bundle/index.ts";
import type { DeployRequest, FunctionSpec } from "#functions/deploy-request.ts";
import { loadReportAnnotation, loadReportOf } from "#functions/load-report.ts";
import type { AdapterSettings } from "#languages/adapter.ts";
import { type HandlerStyle, seesTimeout, validateHandlerStyle } from "#languages/handler-styles.ts";
import {
  type AdaptedCode,
  type Language,
  languageNamed,
  languageOfImage,
  languages,
} from "#languages/index.ts";
import { Secrets } from "#store/core-kinds.ts";
import { annotations, isPlatformMade, labels } from "#store/labels.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import { Problem } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import { fingerprintOf, holdsCode, saveArchive } from "./archives.ts";
import { type BuildSource, buildSourceOf, hasBuildVariables } from "./build-source.ts";
import { createPackage, isReady } from "./builds.ts";
import { identityOf, recordOf } from "./code-identity.ts";
import { authoredCode, type Current, soundVersionOf } from "./current.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { environmentFor, memoryMbOf } from "./environments.ts";
import { seal } from "./sealed-variables.ts";
import { type Intent, newVersionId, partOf, secretsOf, type Version, variablesOf } from "./version.ts";

/** A request with everything that it left open decided. */
export interface Draft {
  key: ObjectKey;
  settings: FunctionSpec;
  language: Language;
  code: Bundle;
  entrypoint: string;
  /** Left out for `auto`. */
  style?: HandlerStyle;
  environment: Environment;
  build: BuildSource;
  detaches: boolean;
  renewsAdapter: boolean;
  convention: DeployRequest["convention"];
}

export async function draftOf(
  site: DeployTarget,
  request: DeployRequest,
  current: Current | undefined,
): Promise<Draft> {
  const { key, settings, convention, detaches = false, renewsAdapter = false } = request;
  const language = languageNamed(settings.runtime);
  if (!language) {
    const known = languages.map(({ name }) => name).join(", ");
    throw new Problem("invalid", `runtime: "${settings.runtime}" is not one of ${known}.`);
  }
  const complaint = validateHandlerStyle(language, settings.handlerStyle);
  if (complaint) throw new Problem("invalid", `handler_style: ${complaint}.`);
  const style = settings.handlerStyle === "auto" ? undefined : settings.handlerStyle;
  const code = request.code ?? (await authoredCode(site, current?.pkg, current?.language));
  const entrypoint = language.entrypointOf(code, settings.entrypoint);
  const environment = settings.environment
    ? await ownEnvironment(site, { ...key, name: settings.environment }, language)
    : environmentFor(key.namespace, language, { memoryMb: settings.memoryMb, maxMemoryMb: site.maxMemoryMb });
  return {
    key,
    settings,
    language,
    code,
    entrypoint,
    style,
    environment,
    build: buildSourceOf({ language, code, entrypoint, environment, settings }),
    detaches,
    renewsAdapter,
    convention,
  };
}

async function ownEnvironment(
  { store }: DeployTarget,
  key: ObjectKey,
  language: Language,
): Promise<Environment> {
  const environment = await store.get(Environments, key);
  const refuse = (flaw: string): Problem => new Problem("invalid", `environment: ${key.name} ${flaw}.`);
  if (!environment) throw refuse("does not exist");
  if (languageOfImage(environment.spec.runtime.image) !== language)
    throw refuse(`does not run ${language.name}`);
  if ((environment.spec.version === 1) !== (language.environmentVersion === 1))
    throw refuse(`must have version ${language.environmentVersion}`);
  return environment;
}

/** The live version, if it is what the draft asks for. Then nothing is built or loaded again. */
export function matchingVersion(draft: Draft, current: Current | undefined): Version | undefined {
  const version = current && soundVersionOf(current);
  if (!version) return undefined;
  const { env, secretEnv, buildCommand, buildEnv = {} } = draft.settings;
  const matches =
    current.code?.hash === draft.code.hash &&
    isCalledAlike(version, draft) &&
    version.intent.settings.buildCommand === buildCommand &&
    isDeepStrictEqual(version.buildEnv, buildEnv) &&
    version.pkg.spec.environment.name === draft.environment.metadata.name &&
    current.environment !== undefined &&
    memoryMbOf(current.environment) === memoryMbOf(draft.environment) &&
    isDeepStrictEqual(variablesOf(version), { env, secretEnv });
  return matches ? version : undefined;
}

function isCalledAlike(
  { pkg, adapter }: Version,
  { entrypoint, style, settings, renewsAdapter }: Draft,
): boolean {
  return (
    adapter.entrypoint === entrypoint &&
    adapter.style === style &&
    (adapter.function !== undefined || !renewsAdapter) &&
    (adapter.function?.timeoutSec === settings.timeoutSec || !seesTimeout(loadReportOf(pkg).style))
  );
}

/** Stores a new version, which nothing runs yet. The Package comes first, since it is what recovery finds. */
export async function stageVersion(
  site: DeployTarget,
  draft: Draft,
  current: Current | undefined,
): Promise<Version> {
  const { store, lock } = site;
  const { key, language, code, entrypoint, style, environment } = draft;
  const { env, secretEnv, buildEnv = {}, ...outer } = draft.settings;
  const adapted = language.adapt(code, entrypoint);
  const { functionName } = adapted;
  const live = current?.version;
  const { archive, ...archives } = await storeCode(site, draft, adapted, current);

  const id = newVersionId();
  const intent: Intent = {
    format: 1,
    id,
    functionName,
    secrets: revised(secretEnv, live && variablesOf(live).secretEnv, live?.intent.secrets),
    buildSecrets: hasBuildVariables(draft.settings)
      ? revised(buildEnv, live?.buildEnv, live?.intent.buildSecrets)
      : undefined,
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
    style,
    function: {
      namespace: key.namespace,
      name: key.name,
      memoryMb: memoryMbOf(environment) ?? outer.memoryMb,
      timeoutSec: outer.timeoutSec,
    },
  };
  const draftPackage: Package = {
    metadata: {
      namespace: key.namespace,
      name: await packageNameFor(site, key, { id, isFirst: !current }),
      labels: { ...partOf(key), [labels.deploying]: "true" },
      annotations: {
        ...recordOf(identityOf(code), archive),
        ...loadReportAnnotation({ style }),
        [annotations.intent]: JSON.stringify(intent),
      },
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
  const version = { pkg, intent, adapter, buildEnv };
  for (const secret of secretsOf(key, version)) await store.create(Secrets, secret);
  return version;
}

/** Answers with the Package's archives and build command, and with the archive that holds the owner's code. */
async function storeCode(
  site: DeployTarget,
  draft: Draft,
  { files, bare }: AdaptedCode,
  current: Current | undefined,
): Promise<Omit<Package["spec"], "environment"> & { archive: Archive }> {
  const { key, build, settings } = draft;
  const save = (bytes: Uint8Array): Promise<Archive> => {
    checkZippedSize(bytes.length, limitsOnceStored(site.limits));
    return saveArchive(site.archives, key.namespace, bytes);
  };
  const bytes = bare ?? (await writeZip([...files, ...build.files]));
  if (!build.isNeeded) {
    const archive = await save(bytes);
    return { archive, deployment: archive };
  }
  const deployment = earlierBuild(bytes, draft, current);
  const sealed =
    !deployment && build.command && hasBuildVariables(settings)
      ? seal(build.command, settings.buildEnv ?? {})
      : undefined;
  const archive = await save(sealed ? await writeZip([...files, ...build.files, sealed.file]) : bytes);
  return { archive, source: archive, deployment, buildcmd: sealed?.command ?? build.command };
}

async function provideEnvironment({ store }: DeployTarget, { environment, settings }: Draft): Promise<void> {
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
  { store }: DeployTarget,
  { namespace, name }: ObjectKey,
  { id, isFirst }: { id: string; isFirst: boolean },
): Promise<string> {
  const plain = `${name}-pkg`;
  return isFirst && !(await store.get(Packages, { namespace, name: plain })) ? plain : `${plain}-${id}`;
}

/** A change of settings that the build does not see installs nothing again. The source holds the build command. */
function earlierBuild(
  source: Uint8Array,
  { settings }: Draft,
  current: Current | undefined,
): Package["spec"]["deployment"] {
  const live = current?.pkg;
  if (!live || !isReady(live) || !holdsCode(live.spec.source)) return undefined;
  const isSame =
    fingerprintOf(live.spec.source) === sha256Hex(source) &&
    isDeepStrictEqual(current?.version?.buildEnv, settings.buildEnv ?? {});
  return isSame ? live.spec.deployment : undefined;
}

function revised(
  values: Record<string, string>,
  liveValues: Record<string, string> | undefined,
  live: Intent["secrets"] | undefined,
): Intent["secrets"] {
  if (live && isDeepStrictEqual(liveValues, values)) return live;
  // Random rather than a digest, from which a weak secret could be guessed.
  return { names: Object.keys(values).sort(), revision: randomBytes(8).toString("hex") };
}
