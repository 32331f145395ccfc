import { isDeepStrictEqual } from "node:util";
import { slessDefinitions } from "#controller/definitions.ts";
import { Deployments, kindOf, Leases } from "#store/core-kinds.ts";
import type { CustomResourceDefinition } from "#store/crd.ts";
import type { ApiObject } from "#store/store.ts";
import { type Checks, failure, ok, type Verdict, warning } from "./check.ts";
import type { Cluster } from "./cluster.ts";

const Definitions = kindOf<ApiObject & Pick<CustomResourceDefinition, "spec">>(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
);

/** The name of the operator's Lease and Deployment. */
const OPERATOR = "sless-operator";
/** This is several Lease durations, to allow for clock skew between this machine and the leader. */
const SILENT_MS = 60_000;

const APPLY =
  "Run: kubectl apply --server-side --force-conflicts --filename deploy/helm/sless/crds. Then restart the server and the operator.";

export const operatorChecks: Checks<Cluster> = { crds: definitions, operator: leader };

async function definitions({ store }: Cluster): Promise<Verdict> {
  const wanted: CustomResourceDefinition[] = JSON.parse(JSON.stringify(slessDefinitions()));
  const missing: string[] = [];
  const outdated: string[] = [];
  for (const { metadata, spec } of wanted) {
    const stored = await store.get(Definitions, { namespace: "", name: metadata.name });
    if (!stored) missing.push(metadata.name);
    else if (!isDeepStrictEqual(stored.spec.versions, spec.versions)) outdated.push(metadata.name);
  }
  if (missing.length === wanted.length)
    return warning("The CRDs of sless.io are not installed, so the sless API (/v1) stores nothing.", APPLY);
  if (missing.length > 0) return failure(`These CRDs are missing: ${missing.join(", ")}.`, APPLY);
  // Kubernetes silently drops the fields that a CRD does not know.
  if (outdated.length > 0) return failure(`These CRDs are another release's: ${outdated.join(", ")}.`, APPLY);
  return ok("The CRDs of sless.io are this release's.");
}

async function leader({ store, settings }: Cluster): Promise<Verdict> {
  const key = { namespace: settings.SLESS_NAMESPACE, name: OPERATOR };
  const lease = await store.get(Leases, key);
  const { holderIdentity, renewTime = "" } = lease?.spec ?? {};
  if (holderIdentity && Date.now() - Date.parse(renewTime) < SILENT_MS)
    return ok(`The operator on ${holderIdentity.split("_")[0]} leads.`);
  if (!lease && !(await store.get(Deployments, key))) {
    return warning(
      "No operator is installed, so the objects of the sless API (/v1) do not run.",
      "If you offer that API, set the chart's settings.SLESS_S3_BUCKET or settings.SLESS_UPLOAD_DIR.",
    );
  }
  return failure(
    `No operator holds the Lease ${key.namespace}/${OPERATOR}, so deploys, cron triggers, jobs and queues of the sless API stand still.`,
    `See: kubectl --namespace ${key.namespace} logs deployment/${OPERATOR}`,
  );
}
