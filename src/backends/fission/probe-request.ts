import type { FissionFunction } from "#backends/fission/objects/kinds.ts";
import type { InvokeRequest } from "#invocation/runner.ts";
import { type AdapterSettings, PROBE_HEADER, SETTINGS_KEY } from "#languages/adapter.ts";
import { Secrets } from "#store/core-kinds.ts";
import type { ObjectStore } from "#store/store.ts";

/** A request that a function's adapter answers itself. It fails for a plain Function, which has no adapter. */
export async function probeRequestFor(
  store: ObjectStore,
  { metadata, spec }: FissionFunction,
): Promise<InvokeRequest> {
  const secret = await store.get(Secrets, {
    namespace: metadata.namespace,
    name: spec.secrets?.[0]?.name ?? "",
  });
  const { probeKey }: AdapterSettings = JSON.parse(
    Buffer.from(secret?.data?.[SETTINGS_KEY] ?? "", "base64").toString(),
  );
  return { method: "GET", path: "/", headers: new Map([[PROBE_HEADER, probeKey]]) };
}
