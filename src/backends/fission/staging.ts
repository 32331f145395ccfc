// Makes the Package of a new version.

import {
  type Archive,
  type Environment,
  Environments,
  type Package,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import { checksumOf, checkZippedSize, limitsOnceStored } from "#bundle/index.ts";
import type { LiveFunction, NewVersion, PreparedVersion } from "#functions/backend.ts";
import { partOf, type Version } from "#functions/version.ts";
import { type Language, languageOfImage } from "#languages/index.ts";
import { annotations, labels } from "#store/labels.ts";
import { formatKey, type ObjectKey } from "#store/store.ts";
import { aboutField, say } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { fingerprintOf, holdsCode, loadArchive, saveArchive } from "./archives.ts";
import { hasBuildVariables } from "./build-source.ts";
import { createPackage, isReady } from "./builds.ts";
import { recordOf } from "./code-identity.ts";
import type { DeployTarget } from "./deploy-target.ts";
import {
  environmentFor,
  memoryMbOf,
  provideEnvironment,
  runsServers,
  withRestartHook,
} from "./environments.ts";
import { withEarlierInstall } from "./reused-install.ts";
import { seal } from "./sealed-variables.ts";
import { archiveOf, type VersionArchive, type VersionSource } from "./version-archive.ts";
import { type PackageRecord, packageKeyOf, versionOf } from "./version-package.ts";

export async function preparePackage(
  target: DeployTarget,
  draft: NewVersion,
  live: LiveFunction | undefined,
): Promise<PreparedVersion> {
  const { store, maxMemoryMb, images } = target;
  const { key, language, code, entrypoint, style, settings } = draft;
  const environment = settings.environment
    ? await ownEnvironment(target, { ...key, name: settings.environment }, language)
    : environmentFor(key.namespace, language, { memoryMb: settings.memoryMb, maxMemoryMb, images });
  const scope = {
    owner: formatKey(key),
    runtime: [environment.spec.runtime.image, await target.interpreterOf?.(environment)].join(),
    variables: draft.buildSecrets?.revision,
  };
  const source = { code, entrypoint, environment, settings, scope };
  const adapted = await archiveOf(source);
  const reusable =
    live?.version?.buildSecrets?.revision === draft.buildSecrets?.revision ? live?.version : undefined;
  const { archive, ...archives } = await storeCode(target, draft, { ...adapted, source }, reusable);
  return {
    needsBuild: !archives.deployment,
    memoryMb: memoryMbOf(environment),
    // The namespace's lock keeps the Environment from being released before the Package names it.
    async store(record) {
      if (!settings.environment)
        await provideEnvironment(store, withRestartHook(environment, adapted.functionName));
      const pkg = await createPackage(store, {
        metadata: {
          namespace: key.namespace,
          name: await packageNameFor(target, key, { id: record.id, isFirst: !live }),
          labels: { ...partOf(key), [labels.deploying]: "true" },
          annotations: {
            ...recordOf(draft.identity, archive),
            [annotations.loadReport]: JSON.stringify({ style }),
            [annotations.intent]: JSON.stringify({
              ...record,
              functionName: adapted.functionName,
              image: environment.spec.runtime.image,
            } satisfies PackageRecord),
          },
        },
        spec: { environment: { namespace: key.namespace, name: environment.metadata.name }, ...archives },
      });
      return versionOf(key, pkg);
    },
  };
}

/** Resolves to the Package's archives and build command, and to the archive that holds the owner's code. */
async function storeCode(
  target: DeployTarget,
  { key, settings }: NewVersion,
  { bytes, build, source }: VersionArchive & { source: VersionSource },
  reusable: Version | undefined,
): Promise<Omit<Package["spec"], "environment"> & { archive: Archive }> {
  const save = (bytes: Uint8Array): Promise<Archive> => {
    checkZippedSize(bytes.length, limitsOnceStored(target.limits));
    return saveArchive(target.archives, key.namespace, bytes);
  };
  if (!build.isNeeded) {
    const archive = await save(bytes);
    return { archive, deployment: archive };
  }
  const earlier = reusable && (await builtPackageOf(target, reusable, source.environment));
  const deployment = earlier && (await deploymentFrom(target, earlier, { bytes, build }));
  const sealed =
    !deployment && build.command && hasBuildVariables(settings)
      ? seal(build.command, settings.buildEnv ?? {})
      : undefined;
  const archive = await save(sealed ? (await archiveOf(source, [sealed.file])).bytes : bytes);
  return { archive, source: archive, deployment, buildcmd: sealed?.command ?? build.command };
}

async function builtPackageOf(
  { store }: DeployTarget,
  version: Version,
  environment: Environment,
): Promise<Package | undefined> {
  const live = await store.get(Packages, packageKeyOf(version));
  if (!live || !isReady(live)) return undefined;
  // A Go plugin or a native module loads only beside the toolchain that built it.
  const builtIn = await store.get(Environments, { ...version.key, name: live.spec.environment.name });
  return builtIn?.spec.runtime.image === environment.spec.runtime.image ? live : undefined;
}

/** What a build of this source would give, if an earlier one tells. */
async function deploymentFrom(
  { archives, limits }: DeployTarget,
  { metadata: { namespace }, spec: { source, deployment } }: Package,
  { bytes, build: { install } }: Pick<VersionArchive, "bytes" | "build">,
): Promise<Archive | undefined> {
  if (!holdsCode(source) || !holdsCode(deployment)) return undefined;
  // Only settings that the build does not see have changed. The source holds the build command.
  if (fingerprintOf(source) === (await checksumOf(bytes))) return deployment;
  if (!install) return undefined;
  try {
    const earlier = await loadArchive(archives, namespace, deployment);
    const merged = await withEarlierInstall({ source: bytes, earlier }, install, limitsOnceStored(limits));
    return merged && (await saveArchive(archives, namespace, merged));
  } catch {
    // A builder may reach Fission's storage where a provider with only a kubeconfig cannot.
    return undefined;
  }
}

async function ownEnvironment(
  { store }: DeployTarget,
  key: ObjectKey,
  language: Language,
): Promise<Environment> {
  const environment = await store.get(Environments, key);
  const refuse = (flaw: string): Problem =>
    new Problem("invalid", aboutField("environment", say("environment_unusable", { name: key.name, flaw })));
  if (!environment) throw refuse(say("does_not_exist"));
  if (language.runsServers) throw refuse(say("environment_with_start_command"));
  if (runsServers(environment)) throw refuse(say("environment_only_for_servers"));
  if (languageOfImage(environment.spec.runtime.image) !== language)
    throw refuse(say("environment_of_other_language", { language: language.name }));
  if ((environment.spec.version === 1) !== (language.environmentVersion === 1))
    throw refuse(say("environment_of_other_version", { version: language.environmentVersion }));
  return environment;
}

async function packageNameFor(
  { store }: DeployTarget,
  { namespace, name }: ObjectKey,
  { id, isFirst }: { id: string; isFirst: boolean },
): Promise<string> {
  const plain = `${name}-pkg`;
  return isFirst && !(await store.get(Packages, { namespace, name: plain })) ? plain : `${plain}-${id}`;
}
