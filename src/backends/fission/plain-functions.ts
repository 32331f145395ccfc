// Functions that Terraform's plain resources, kubectl or Fission's CLI made: they are edited in place.

import { type CodeRequest, codeFor } from "#api/console/requests.ts";
import { requireRevision } from "#api/console/sources.ts";
import * as kinds from "#backends/fission/objects/kinds.ts";
import { type Bundle, bundleOf } from "#bundle/index.ts";
import { routeKey } from "#functions/deploy-request.ts";
import { languageOfImage } from "#languages/index.ts";
import { formatKey, type Kind, type ObjectStore } from "#store/store.ts";
import { Problem } from "#support/problem.ts";
import { holdsCode } from "./archives.ts";
import { createPackage } from "./builds.ts";
import { authoredArchive, readCode } from "./code-identity.ts";
import type { DeployTarget } from "./deploy-target.ts";
import { type PlainObjects, partsOf } from "./function-objects.ts";
import { packageFor, replaceCode } from "./package-deploy.ts";

export interface Source {
  bundle: Bundle;
  /** The handler's file. */
  path: string;
  isBare?: boolean;
}

export async function plainSource(
  site: DeployTarget,
  { key, fn, pkg, environment }: PlainObjects,
): Promise<Source> {
  const archive = pkg && authoredArchive(pkg);
  if (!archive) throw new Problem("conflict", `The function ${key.name} has no Package with code in it.`);
  const code = await readCode(key.namespace, archive, site);
  const language = environment && languageOfImage(environment.spec.runtime.image);
  const entrypoint = fn.spec.package.functionName || undefined;
  if (!(code instanceof Uint8Array))
    return { bundle: code, path: language?.sourceFile(entrypoint, code) ?? code.files[0]?.path ?? "" };
  const path = language?.sourceFile(entrypoint) ?? "function";
  return { bundle: bundleOf([{ path, content: code, executable: false }]), path, isBare: true };
}

/** Other functions that share the Package get the new code too, as they would from Fission's own tools. */
export function editPlain(
  site: DeployTarget,
  parts: PlainObjects,
  request: CodeRequest,
  signal: AbortSignal,
): Promise<void> {
  const { pkg } = parts;
  if (!pkg) throw new Problem("conflict", `The function ${parts.key.name} has no Package to put code in.`);
  return site.lock.run(formatKey(parts.key), async () => {
    if (request.edit) requireRevision(await partsOf(site.store, parts.key), request.edit);
    const source = request.files || request.archive ? undefined : await plainSource(site, parts);
    const code = await codeFor(request, site, async () => source ?? { path: "" });
    const wanted = await packageFor(
      { ...site, signal },
      {
        key: { namespace: pkg.metadata.namespace, name: pkg.metadata.name },
        environment: pkg.spec.environment.name,
        code,
        isBare: Boolean(source?.isBare) && code.files.length === 1,
        buildCommand: pkg.spec.buildcmd || undefined,
        build: holdsCode(pkg.spec.source) || undefined,
      },
    );
    await replaceCode({ ...site, signal }, wanted);
  });
}

/** Written as the tenant, so that the copy gets nothing that the tenant could not have asked for. */
export async function clonePlain(
  tenantStore: ObjectStore,
  { key, fn, pkg }: PlainObjects,
  name: string,
): Promise<void> {
  const copy = { ...key, name };
  const packageKey = { ...key, name: `${name}-pkg` };
  const made: [Kind, typeof copy][] = [];
  try {
    const spec = {
      ...fn.spec,
      package: pkg ? { ...fn.spec.package, packageref: packageKey } : fn.spec.package,
    };
    await tenantStore.create(kinds.Functions, { metadata: copy, spec });
    made.push([kinds.Functions, copy]);
    if (pkg) {
      await createPackage(tenantStore, { metadata: packageKey, spec: pkg.spec });
      made.push([kinds.Packages, packageKey]);
    }
    await tenantStore.create(kinds.HttpTriggers, {
      metadata: routeKey(copy),
      spec: { relativeurl: `/${name}`, methods: ["GET", "POST"], functionref: { type: "name", name } },
    });
  } catch (error) {
    for (const [kind, key] of made) await tenantStore.delete(kind, key);
    throw error;
  }
}
