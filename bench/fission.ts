// What the gateway and the adapter add on real Fission. It needs what the service suite of docs/compatibility.md needs.
import { Functions, HttpTriggers, Packages } from "#backends/fission/objects/kinds.ts";
import type { Tenant } from "#test/server.ts";
import { type Figure, mediansOf, milliseconds, timed } from "./figures.ts";
import { HELLO } from "./gateway.ts";

const ROUTER = process.env.FISSION_ROUTER_URL ?? "http://router.fission.svc.cluster.local";
const COLD_ROUNDS = 5;
/** For the pool to have a pod ready again. */
const REFILL_MS = 8000;

/** The same code and settings as the simple function `model`, with no adapter. */
async function createPlain({ store, namespace }: Tenant, name: string): Promise<void> {
  const key = { namespace, name };
  const { environment, concurrency, requestsPerPod, InvokeStrategy } = (
    await store.get(Functions, { namespace, name: "model" })
  ).spec;
  const deployment = { type: "literal", literal: btoa(HELLO["index.js"].replace("() =>", "async () =>")) };
  await store.create(Packages, {
    metadata: key,
    spec: { environment, deployment },
    status: { buildstatus: "none" },
  });
  await store.create(Functions, {
    metadata: key,
    spec: { environment, concurrency, requestsPerPod, InvokeStrategy, package: { packageref: key } },
  });
  await store.create(HttpTriggers, {
    metadata: key,
    spec: { relativeurl: `/${name}`, methods: ["GET"], functionref: { type: "name", name } },
  });
}

async function call(url: string): Promise<void> {
  const response = await fetch(url);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text}`);
}

export async function* fission(): AsyncGenerator<Figure> {
  const { install, Service } = await import("../test/real-fission/service.ts");
  const service = new Service();
  await install({ SLESS_RATE_LIMIT: 0, MAX_FUNCTIONS_PER_USER: 40 });
  try {
    const tenant = await service.signUp();
    await tenant.deploy("model", HELLO);
    const simple = (name: string): Promise<unknown> => tenant.deploy(name, HELLO, { verify: "never" });
    const ways = [
      { title: "Fission alone", base: ROUTER, create: (name: string) => createPlain(tenant, name) },
      { title: "with the adapter", base: ROUTER, create: simple },
      { title: "with the gateway", base: service.url, create: (name: string) => createPlain(tenant, name) },
      { title: "with both", base: service.url, create: simple },
    ].map((way, index) => ({
      ...way,
      name: `way${index}`,
      url: `${way.base}/fn/${tenant.namespace}/way${index}`,
    }));

    const cold = await mediansOf(
      COLD_ROUNDS,
      ways.map(({ create, name, url }) => async (round) => {
        if (round > 0) await tenant.api(`DELETE /functions/${name}-${round - 1}`);
        await create(`${name}-${round}`);
        await Bun.sleep(REFILL_MS);
        return timed(() => call(`${url}-${round}`));
      }),
    );
    await Bun.sleep(REFILL_MS);
    const warm = ways.map(({ url }) => `${url}-${COLD_ROUNDS - 1}`);
    const latency = await mediansOf(
      300,
      warm.map((url) => () => timed(() => call(url))),
    );
    for (const [index, { title }] of ways.entries()) {
      const detail = `A cold start takes ${milliseconds(cold[index])}`;
      yield { work: `A warm call on Fission, ${title}`, value: latency[index], unit: " ms", detail };
    }
  } finally {
    await service.deleteTenants();
  }
}
