// The network policies' suite on the pods driver.
import { chartDirectory, helm } from "#test/chart.ts";
import { RabbitMq } from "#test/rabbitmq.ts";
import { networkPolicySuite } from "../../network-policy/network-policy.suite.ts";
import { publishImage } from "../harness/images.ts";
import { kubectl } from "../harness/kubectl.ts";
import { NODE_ADDRESS, PUBLIC_ADDRESS } from "../harness/layout.ts";
import { install } from "../pods/installation.ts";

const busybox = "sless.test/busybox:1";

/** The registry, the bucket and the package index share the node's address with the API server. */
async function letBuildsOut() {
  const { pods, settings } = JSON.parse(await helm(["get", "values", "sless", "--output=json"]));
  const urls = [`http://${pods.registry}`, settings.SLESS_S3_ENDPOINT, settings.SLESS_NPM_REGISTRY];
  const ports = urls.map((url) => ({ port: Number(new URL(url).port) }));
  const buildEgress = [{ to: [{ ipBlock: { cidr: `${NODE_ADDRESS}/32` } }], ports }];
  await helm(["upgrade", "sless", chartDirectory, "--reuse-values"], { pods: { buildEgress } });
}

await publishImage(busybox);
await networkPolicySuite({
  kubectl,
  busybox,
  publicAddress: PUBLIC_ADDRESS,
  async install() {
    const broker = new RabbitMq();
    await broker.start();
    const installation = await install({ brokerUrl: Promise.resolve(broker.url), languages: ["nodejs"] });
    await letBuildsOut();
    return {
      newTenant: installation.newTenant,
      [Symbol.asyncDispose]: () => installation[Symbol.asyncDispose]().then(() => broker.stop()),
    };
  },
});
