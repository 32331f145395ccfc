import { ApiClient } from "#store/kubernetes/client.ts";
import type { ClusterConnection } from "#store/kubernetes/kubeconfig.ts";

/** The user that the server takes this connection for. */
export async function whoAmI(connected: ClusterConnection | Promise<ClusterConnection>): Promise<string> {
  const client = new ApiClient((await connected).connection);
  const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
  return (await client.json({ method: "POST", path, json: {} })).status.userInfo.username;
}
