// The pods driver, inside the test cluster.
import { eventually } from "#test/eventually.ts";
import { removeScratch } from "#test/files.ts";
import { handling, V1 } from "#test/v1.ts";
import { kubectl, untilSuccess } from "../test/cluster/harness/kubectl.ts";
import { install } from "../test/cluster/pods/installation.ts";
import { mediansOf, milliseconds, report, timed } from "./figures.ts";
import { expectText } from "./starts.ts";

process.on("exit", removeScratch);

const installation = await install();
const v1 = await V1.of(await installation.newTenant());
const { tenant } = v1;
const inTenant = (...args: string[]): Promise<string> => kubectl("--namespace", tenant.namespace, ...args);

async function putToSleep(name: string): Promise<void> {
  await inTenant("scale", `deployment/fn-${name}`, "--replicas=0");
  await untilSuccess(async () => {
    if (await inTenant("get", "pods", "--output=name")) throw new Error("A pod is left.");
  });
}

async function uploadToAnswer(name: string): Promise<number> {
  const time = await timed(async () => {
    await v1.publish(name, handling(JSON.stringify(name)));
    await expectText(tenant, `/${name}`, JSON.stringify(name));
  });
  await putToSleep(name);
  return time;
}

async function wake(): Promise<number> {
  const time = await timed(() => expectText(tenant, "/first", '"first"'));
  await putToSleep("first");
  return time;
}

/** The same Deployment, asked through its Service until it answers. */
async function bareScale(): Promise<number> {
  const address = await inTenant("get", "service/fn-first", "--output=jsonpath={.spec.clusterIP}");
  const time = await timed(async () => {
    await inTenant("scale", "deployment/fn-first", "--replicas=1");
    await eventually(() =>
      fetch(`http://${address}/`, { signal: AbortSignal.timeout(50), keepalive: false }),
    );
  });
  await putToSleep("first");
  return time;
}

// This one brings the base image and crane to the node.
await uploadToAnswer("first");
const [upload] = await mediansOf(3, [(round) => uploadToAnswer(`f${round}`)]);
const [ours, bare] = await mediansOf(5, [wake, bareScale]);
const verdicts = [
  report({
    work: "Pods driver: upload to first answer",
    detail: "Node, with no dependencies",
    value: upload / 1000,
    unit: " s",
    goal: { atMost: 15 },
  }),
  report({
    work: "Pods driver: waking from zero, against kubectl scale",
    detail: `${milliseconds(ours)} against ${milliseconds(bare)}`,
    value: ours / bare,
    unit: "×",
    goal: { atMost: 1.5 },
  }),
];
await installation[Symbol.asyncDispose]();
process.exit(verdicts.every(Boolean) ? 0 : 1);
