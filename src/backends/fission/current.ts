import {
  type Environment,
  Environments,
  type FissionFunction,
  type Package,
  Packages,
} from "#backends/fission/objects/kinds.ts";
import type { Bundle } from "#bundle/index.ts";
import { type FunctionDescription, simpleFunctionDefaults } from "#functions/deploy-request.ts";
import { loadReportOf, warningsOf } from "#functions/load-report.ts";
import { type Language, languageNamed, languageOfImage } from "#languages/index.ts";
import { annotations } from "#store/labels.ts";
import { Problem } from "#support/problem.ts";
import { isReady } from "./builds.ts";
import {
  authoredArchive,
  type CodeIdentity,
  type CodeReader,
  identifyCode,
  readCode,
} from "./code-identity.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { memoryMbOf } from "./environments.ts";
import { packageNameOf, runsVersion, settingsIn } from "./function-object.ts";
import { readTriggers } from "./triggers.ts";
import { intentOf, type Version, variablesOf, versionOf } from "./version.ts";

/** A simple function as it is stored. Any part but the Function may have been removed by someone. */
export interface Current {
  fn: FissionFunction;
  environment?: Environment;
  language?: Language;
  pkg?: Package;
  code?: CodeIdentity;
  version?: Version;
}

export async function readCurrent(site: DeployTarget, fn: FissionFunction): Promise<Current> {
  const { store } = site;
  const { namespace } = fn.metadata;
  const [packageName, environmentName] = [packageNameOf(fn), fn.spec.environment.name];
  const [pkg, environment] = await Promise.all([
    packageName ? store.get(Packages, { namespace, name: packageName }) : undefined,
    environmentName ? store.get(Environments, { namespace, name: environmentName }) : undefined,
  ]);
  const language =
    languageNamed((pkg && intentOf(pkg)?.settings.runtime) ?? "") ??
    languageOfImage(environment?.spec.runtime.image ?? "");
  if (!pkg) return { fn, environment, language };
  const [version, code] = await Promise.all([
    versionOf(store, fn.metadata, pkg),
    identifyCode(pkg, readerFor(site, language)),
  ]);
  return { fn, environment, language, pkg, code, version };
}

function readerFor({ archives, limits }: DeployTarget, language: Language | undefined): CodeReader {
  return {
    archives,
    limits,
    authored: (bundle) => language?.withoutAdapter(bundle) ?? bundle,
    unwrap: (bytes) => language?.fromBare?.(bytes),
  };
}

/** The files that a version's owner gave. */
export async function authoredCode(
  site: DeployTarget,
  pkg: Package | undefined,
  language: Language | undefined,
): Promise<Bundle> {
  const archive = pkg && authoredArchive(pkg);
  const code = archive && (await readCode(pkg.metadata.namespace, archive, readerFor(site, language)));
  if (code && !(code instanceof Uint8Array)) return code;
  throw new Problem("invalid", "No code was given, and there is none deployed to keep.");
}

/** The live version, if every part of it is in place. */
export function soundVersionOf({ fn, environment, version }: Current): Version | undefined {
  return environment && version && isReady(version.pkg) && runsVersion(fn, version) ? version : undefined;
}

export async function describeCurrent(site: DeployTarget, current: Current): Promise<FunctionDescription> {
  const { fn, environment, language, pkg, code, version } = current;
  const intent = pkg && intentOf(pkg);
  const triggers = await readTriggers(site, fn.metadata);
  return {
    ...settingsIn(fn, site.prefixing),
    ...triggers,
    handlerStyle: intent?.settings.handlerStyle,
    buildCommand: intent?.settings.buildCommand,
    buildSecrets: intent?.buildSecrets,
    pickedStyle: pkg && loadReportOf(pkg).style,
    warnings: pkg && warningsOf(pkg, triggers.route),
    uid: fn.metadata.uid ?? "",
    status: statusOf(current),
    runtime: language?.name ?? "",
    environment: intent?.settings.environment,
    memoryMb:
      (environment && memoryMbOf(environment)) ??
      intent?.settings.memoryMb ??
      simpleFunctionDefaults.memoryMb,
    env: version ? variablesOf(version).env : {},
    secrets: version?.intent.secrets ?? { names: [], revision: "" },
    code,
    expiresAt: fn.metadata.annotations?.[annotations.expiresAt],
  };
}

function statusOf(current: Current): FunctionDescription["status"] {
  if (soundVersionOf(current)) return "succeeded";
  const buildstatus = current.pkg?.status?.buildstatus;
  return buildstatus === "pending" || buildstatus === "running" ? "building" : "failed";
}
