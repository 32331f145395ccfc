import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { FissionTenants } from "#backends/fission/cluster/installation.ts";
import * as kinds from "#backends/fission/objects/kinds.ts";
import * as schemas from "#backends/fission/objects/schemas.ts";
import { type CustomResource, type CustomResourceDefinition, definitionOf } from "#store/crd.ts";
import { repositoryRoot } from "./files.ts";

export const fissionVersions = ["v1.22.0", "v1.27.0"] as const;
export type FissionVersion = (typeof fissionVersions)[number];

export const fissionResources: CustomResource[] = [
  { kind: kinds.Environments, spec: schemas.environmentSpec },
  { kind: kinds.Packages, spec: schemas.packageSpec, status: schemas.packageStatus },
  { kind: kinds.Functions, spec: schemas.functionSpec },
  { kind: kinds.HttpTriggers, spec: schemas.httpTriggerSpec },
  { kind: kinds.TimeTriggers, spec: schemas.timeTriggerSpec },
  { kind: kinds.WatchTriggers, spec: schemas.watchTriggerSpec },
  { kind: kinds.QueueTriggers, spec: schemas.queueTriggerSpec },
  { kind: kinds.Canaries, spec: schemas.canarySpec, status: schemas.canaryStatus },
];

/** Fission's own CRDs, if they are at hand: a folder for each version, holding its `crds/v1`. */
export function upstreamCrds(version: FissionVersion): CustomResourceDefinition[] | undefined {
  const named = process.env.FISSION_CRDS_DIR;
  const folder = join(named || join(repositoryRoot, "..", "shared", "fission-crds"), version);
  if (!existsSync(folder)) return undefined;
  return readdirSync(folder)
    .filter((file) => file.startsWith("fission.io_"))
    .flatMap((file) => Bun.YAML.parse(readFileSync(join(folder, file), "utf8")))
    .filter(Boolean);
}

/** Stand-ins made from our schemas, with a status subresource wherever that version has one. */
export function generatedCrds(version: FissionVersion) {
  const inline = version === "v1.22.0" ? [kinds.Packages, kinds.Canaries, kinds.QueueTriggers] : [];
  const anyStatus = version === "v1.22.0" ? undefined : schemas.observedStatus;
  const crds = fissionResources.map((resource) =>
    definitionOf({ status: anyStatus, ...resource, statusSubresource: !inline.includes(resource.kind) }),
  );
  return version === "v1.22.0" ? crds : [...crds, fissionTenantCrd()];
}

export function fissionTenantCrd() {
  const spec = z.object({ namespace: z.string() });
  const crd = definitionOf({ kind: FissionTenants, spec, status: z.unknown(), statusSubresource: true });
  return { ...crd, spec: { ...crd.spec, scope: "Cluster" } };
}
