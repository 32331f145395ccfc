// The network policies' suite on a cluster with Fission.
import { publishImage } from "../cluster/harness/images.ts";
import { kubectl } from "../cluster/harness/kubectl.ts";
import { PUBLIC_ADDRESS } from "../cluster/harness/layout.ts";
import { networkPolicySuite } from "../network-policy/network-policy.suite.ts";
import { sharedService } from "./service.ts";

const busybox = "sless.test/busybox:1";
const service = sharedService();

await publishImage(busybox);
await networkPolicySuite({
  kubectl,
  busybox,
  publicAddress: PUBLIC_ADDRESS,
  install: async () => ({ newTenant: () => service.signUp() }),
});
