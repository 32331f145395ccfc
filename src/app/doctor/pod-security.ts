// Has the API server judge a tenant's pod in a dry run, so that admission webhooks and policies have their say too.

import { variableOf } from "#backends/fission/cluster/installation.ts";
import { imagesOf } from "#backends/fission/images.ts";
import { confinedContainer, confinedPod } from "#backends/pods/templates.ts";
import { nodejs } from "#languages/nodejs/language.ts";
import { isProblem } from "#support/problem.ts";
import { ENFORCE_LABEL, neededLevel, podSecurityLevel } from "#tenants/provisioning/pod-security.ts";
import { type Checks, failure, ok, someOf, type Verdict, warning } from "./check.ts";
import type { Cluster } from "./cluster.ts";

export const podSecurityChecks: Checks<Cluster> = {
  "pod-security": async (cluster) => [newTenants(cluster), ...(await presentTenants(cluster))],
};

function newTenants({ settings, usesFission }: Cluster): Verdict {
  const level = podSecurityLevel(settings, usesFission);
  if (level === "restricted" && usesFission) {
    const message = "A new tenant gets the Pod Security level restricted, which refuses Fission's pods.";
    return failure(message, "Unset SLESS_POD_SECURITY.");
  }
  if (level) return ok(`A new tenant gets the Pod Security level ${level}.`);
  return usesFission
    ? warning(
        "A new tenant gets the cluster's default Pod Security level. If that is restricted, it refuses Fission's pods.",
        "Unset SLESS_POD_SECURITY, or make sure that the default is baseline or privileged.",
      )
    : ok("A new tenant gets the cluster's default Pod Security level, and any level admits its pods.");
}

/** One namespace is tried for all that have the same level. */
async function presentTenants(cluster: Cluster): Promise<Verdict[]> {
  const tenants = (await cluster.namespaces()).filter((it) => cluster.names.isTenants(it));
  const byLevel = Map.groupBy(tenants, ({ metadata }) => metadata.labels?.[ENFORCE_LABEL] ?? "the default");
  const needed = neededLevel(cluster.usesFission);
  return Array.fromAsync(byLevel, async ([level, alike]) => {
    const names = alike.map(({ metadata }) => metadata.name);
    const refusal = await refusalIn(cluster, names[0] ?? "");
    if (!refusal) return ok(`Pods are admitted in ${someOf(names)}, whose level is ${level}.`);
    return failure(
      `Pods are refused in ${someOf(names)}, whose level is ${level}: ${refusal}`,
      refusal.includes("violates PodSecurity")
        ? `Run: kubectl label namespace <name> --overwrite ${ENFORCE_LABEL}=${needed}. If the cluster adds containers that need more, set SLESS_POD_SECURITY.`
        : "Exempt tenants' namespaces, which have the label sless.io/tenant, from that policy or webhook.",
    );
  });
}

async function refusalIn(cluster: Cluster, namespace: string): Promise<string | undefined> {
  const path = `/api/v1/namespaces/${namespace}/pods`;
  try {
    for (const spec of await podsOfTenants(cluster)) {
      const json = { metadata: { generateName: "sless-doctor-" }, spec };
      await cluster.client.json({ method: "POST", path, query: { dryRun: "All" }, json });
    }
    return undefined;
  } catch (error) {
    if (!isProblem(error, "forbidden", "invalid", "bad_request")) throw error;
    if (error.message.includes('cannot create resource "pods"')) throw error;
    // Quotas come last in admission, and have a check of their own.
    return /(exceeded|failed|status unknown for) quota/.test(error.message) ? undefined : error.message;
  }
}

async function podsOfTenants(cluster: Cluster): Promise<object[]> {
  const { settings } = cluster;
  const container = { ...confinedContainer, name: "function", image: `${settings.SLESS_REGISTRY}/doctor` };
  const ours = settings.SLESS_DRIVER === "pods" ? [{ ...confinedPod, containers: [container] }] : [];
  if (!cluster.usesFission) return ours;
  const { runtime } = imagesOf(nodejs, settings.SLESS_FISSION_IMAGES);
  const fetcher = variableOf(await cluster.component("executor"), "FETCHER_IMAGE") ?? runtime;
  const containers = [
    { name: "runtime", image: runtime },
    { name: "fetcher", image: fetcher },
  ];
  return [...ours, { containers }];
}
