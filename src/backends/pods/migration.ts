// Release 0.1.20 kept no record of a function but its sless.io object. This writes the records, and restarts no pod.

import { zipOf } from "#bundle/index.ts";
import { identify } from "#functions/code-identity.ts";
import type { Declaration } from "#functions/declarations.ts";
import type { StoredSpec } from "#functions/version.ts";
import { readJsonSecret, storeSecrets } from "#functions/version-secrets.ts";
import { type Deployment, Deployments, Secrets } from "#store/core-kinds.ts";
import { labels } from "#store/labels.ts";
import { formatKey } from "#store/store.ts";
import { annotate } from "#store/writes.ts";
import { valueAt } from "#support/json.ts";
import { ignoring } from "#support/problem.ts";
import { sha256Hex } from "#support/sha256.ts";
import type { PodsBackendOptions } from "./backend.ts";
import type { Cluster } from "./cluster.ts";
import { functionRecordIn, recordAnnotation } from "./deployment.ts";
import { notes, ownedBy, workloadKey } from "./kinds.ts";
import { limitsIn } from "./templates.ts";
import { codeKeyOf, createVersion } from "./version-config-map.ts";

/** Does nothing unless the function has a Deployment of that release. */
export async function migrateDeployment(
  { cluster: { store }, uploads, lock }: PodsBackendOptions,
  declared: Declaration,
): Promise<void> {
  const { key, uid } = declared;
  const find = async (): Promise<Deployment | undefined> => {
    const deployment = await store.get(Deployments, workloadKey(key));
    return deployment?.metadata.labels?.[labels.owner] === uid && !functionRecordIn(deployment)
      ? deployment
      : undefined;
  };
  if (!(await find())) return;
  await lock.run(formatKey(key), async () => {
    const deployment = await find();
    if (!deployment) return;
    const { annotations: marks = {}, creationTimestamp } = deployment.metadata;
    const { template } = deployment.spec;
    const edition = marks[notes.release]?.split("/")[1];
    // If a later change has failed, the object no longer names the code that is running.
    const input =
      edition === declared.settings.edition ? await declared.input().catch(ignoring("not_found")) : undefined;
    const code = await input?.code().catch(ignoring("not_found"));
    const adapter = Object(await readJsonSecret(store, { ...key, name: mountedSecretOf(deployment) }));
    const settings: StoredSpec = {
      ...declared.settings,
      ...limitsIn(template),
      edition,
      minScale: Number(marks[notes.minScale]),
      maxScale: Number(marks[notes.maxScale]),
    };
    const secretNames = Object.keys(adapter.env ?? {}).filter(
      (name) => declared.variables.env[name] !== adapter.env[name],
    );

    if (code) await uploads.put(codeKeyOf(key, code.hash), await zipOf(code));
    const version = await createVersion(store, key, {
      format: 1,
      // The same at every try, so that one that was cut off is continued.
      id: sha256Hex(uid).slice(0, 6),
      number: 1,
      createdAt: creationTimestamp,
      secrets: { names: secretNames.sort(), revision: sha256Hex(uid).slice(0, 16) },
      settings,
      state: "deployed",
      loadReport: { style: adapter.style ?? "event" },
      code: code && (await identify(code)),
      image: template.spec.containers[0]?.image,
    });
    await storeSecrets(store, version, { adapter, buildEnv: {} });
    await annotate(store, Deployments, deployment.metadata, recordAnnotation({ version, settings }));
  });
}

/** Removes that release's Secrets of a function, which its label of the owner finds. */
export async function pruneLegacySecrets(
  cluster: Cluster,
  deployment: Deployment | undefined,
  { keepsMounted = true } = {},
): Promise<void> {
  const owner = deployment?.metadata.labels?.[labels.owner];
  if (!deployment || !owner) return;
  const selection = { namespace: deployment.metadata.namespace, labels: ownedBy(owner) };
  await cluster.sweep(
    Secrets,
    selection,
    ({ metadata }) => keepsMounted && metadata.name === mountedSecretOf(deployment),
  );
}

function mountedSecretOf({ spec }: Deployment): string {
  return String(valueAt(spec.template.spec, "volumes.0.secret.secretName"));
}
