// What tenants' code can reach, on either driver. It needs a cluster that enforces NetworkPolicies.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import type { Tenant } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import { CALLER, change } from "../shipping/versions.suite.ts";
import { Cluster, type ClusterAccess, patiently } from "./cluster.ts";
import { enforcesPolicies } from "./trial.ts";

/** The chart, with its operator and a broker. Its builds must be able to install from npm. */
export interface Installation {
  newTenant(): Promise<Tenant>;
  [Symbol.asyncDispose]?(): Promise<void>;
}

export interface Site extends ClusterAccess {
  /** Called only if the cluster enforces policies. */
  install(): Promise<Installation>;
  /** An address of this machine that pods can reach, and that is in no private range. */
  publicAddress: string;
  namespace?: string;
  fissionNamespace?: string;
}

/** Answers with those of the addresses that take a connection. */
const REACH = `const net = require("node:net");
const isOpen = (address) => new Promise((resolve) => {
  const [, host, port] = /(.*):(\\d+)/.exec(address);
  const socket = net.connect({ host, port, timeout: 3000 });
  const end = (result) => () => { socket.destroy(); resolve(result); };
  socket.on("connect", end(true)).on("error", end(false)).on("timeout", end(false));
});
module.exports = async (addresses) => {
  const open = await Promise.all(addresses.map(isOpen));
  return addresses.filter((_, index) => open[index]);
};`;

const READER = { "handler.js": "exports.handle = (request, response) => response.end();" };

const TIMEOUT_MS = 600_000;

/** Await it at the top of a test file, since a trial decides whether there is anything to run. */
export async function networkPolicySuite(site: Site) {
  const title = "tenants' network policies";
  const cluster = new Cluster(site);
  const { namespace: home = "sless", fissionNamespace = "fission" } = site;
  const hasFission = (await cluster.list(fissionNamespace, "services")).length > 0;
  if (await enforcesPolicies(cluster))
    return describe(title, () => isolationTests(site, cluster, { home, fissionNamespace, hasFission }));
  console.warn(`Skipping "${title}": in a trial, the cluster let a connection through that a policy denied.`);
  return test.skip(title, () => {});
}

function isolationTests(site: Site, cluster: Cluster, { home, fissionNamespace, hasFission }) {
  const cleanUp = new AsyncDisposableStack();
  let ann: V1;
  let bob: V1;
  /** A pod with the operator's labels, which may reach all that the platform may. */
  let insider: Awaited<ReturnType<Cluster["startPod"]>>;
  /** A pod of no tenant's, in a namespace with no policy. */
  let outsider: typeof insider;
  let internet: string;
  /** Fission's pods share their network with a fetcher, and so may reach what that needs. */
  let hasFetcher: boolean;

  const podsOf = ({ tenant }: V1) => cluster.list(tenant.namespace, "pods", "--selector=functionName=probe");
  const apiServer = () => cluster.addressesOf("default", "kubernetes");
  const privatePorts = () => cluster.addressesOf(home, "sless", "sless-metrics", "sless-operator-metrics");
  const fissions = (...names: string[]) => cluster.addressesOf(fissionNamespace, ...names);

  const functionOf = ({ tenant }: V1) => ({
    async reaches(addresses: string[]) {
      const headers = { "content-type": "application/json" };
      return (
        await tenant.call("/probe", { method: "POST", headers, body: JSON.stringify({ addresses }) })
      ).json();
    },
  });

  function expectOpen(from: Pick<typeof insider, "reaches">, addresses: string[]) {
    expect(addresses).not.toBeEmpty();
    return patiently(async () => expect(await from.reaches(addresses)).toEqual(addresses), 60_000);
  }

  /** The addresses answer the insider before and after, so only a policy can have refused. */
  async function expectClosed(from: Pick<typeof insider, "reaches">, addresses: string[]) {
    await expectOpen(insider, addresses);
    expect(await from.reaches(addresses)).toEqual([]);
    await expectOpen(insider, addresses);
  }

  async function signUp(installation: Installation) {
    const v1 = await V1.of(await installation.newTenant());
    const code = { ...handling('require("./reach.js")(event.addresses)'), "reach.js": REACH };
    await v1.publish("probe", code, { min_scale: 1 });
    return v1;
  }

  beforeAll(async () => {
    const installation = await site.install();
    cleanUp.defer(async () => installation[Symbol.asyncDispose]?.());
    const removed = <T extends { remove(): Promise<unknown> }>(it: T) => cleanUp.adopt(it, () => it.remove());
    const labels = { "app.kubernetes.io/name": "sless", "app.kubernetes.io/component": "operator" };
    [ann, bob, insider, outsider] = await Promise.all([
      signUp(installation),
      signUp(installation),
      cluster.startPod(home, `insider-${crypto.randomUUID().slice(0, 8)}`, labels).then(removed),
      cluster.createNamespace().then((namespace) => cluster.startPod(removed(namespace).name, "outsider")),
    ]);
    const web = cleanUp.use(
      Bun.serve({ hostname: site.publicAddress, port: 0, fetch: () => new Response() }),
    );
    internet = `${site.publicAddress}:${web.port}`;
    hasFetcher = (await podsOf(ann))[0].spec.containers.some(({ name }) => name === "fetcher");
  }, 2 * TIMEOUT_MS);
  afterAll(() => cleanUp.disposeAsync(), 120_000);

  /** Its Services, and every port of its function's pods, those of a fetcher too. */
  async function addressesOf(v1: V1) {
    const serving = (await podsOf(v1)).filter(({ metadata }) => !metadata.deletionTimestamp);
    const direct = serving.flatMap(({ spec, status }) =>
      spec.containers.flatMap(({ ports = [] }) => ports.map((it) => `${status.podIP}:${it.containerPort}`)),
    );
    const services = await cluster.list(v1.tenant.namespace, "services", "--selector=functionName=probe");
    const names = services.map(({ metadata }) => metadata.name);
    expect(names).not.toBeEmpty();
    return [...new Set([...direct, ...(await cluster.addressesOf(v1.tenant.namespace, ...names))])];
  }

  test("a function reaches its own tenant's pods, the internet, and by name the port for functions", async () => {
    await expectOpen(functionOf(ann), [
      ...(await addressesOf(ann)),
      internet,
      `sless-internal.${home}.svc:8091`,
    ]);
  });

  test("functions are kept from another tenant's pods and Services, and from any other pod", async () => {
    await expectClosed(functionOf(ann), [...(await addressesOf(bob)), outsider.address]);
    await expectClosed(functionOf(bob), await addressesOf(ann));
  });

  test("a pod that no policy limits is kept from a tenant's", async () => {
    await expectOpen(outsider, [insider.address]);
    await expectClosed(outsider, await addressesOf(ann));
  });

  test("a function is kept from the server's and the operator's other ports", async () => {
    await expectClosed(functionOf(ann), await privatePorts());
  });

  test("a function reaches the API server only if its pod has a fetcher", async () => {
    await (hasFetcher ? expectOpen : expectClosed)(functionOf(ann), await apiServer());
  });

  test.if(hasFission)(
    "a function is kept from all of Fission but the storage that a fetcher needs",
    async () => {
      await expectClosed(functionOf(ann), await fissions("router", "router-internal", "executor"));
      await (hasFetcher ? expectOpen : expectClosed)(functionOf(ann), await fissions("storagesvc"));
    },
  );

  test(
    "a build installs its dependency, and is kept from what a function is",
    async () => {
      const closed = [
        ...[outsider.address, ...(await addressesOf(bob)), ...(await privatePorts())],
        ...(await fissions("router", "router-internal", "executor")),
        ...(hasFetcher
          ? []
          : [...(await apiServer()), ...(await cluster.addressesOf(home, "sless-internal"))]),
      ];
      const code = {
        ...handling('[require("is-number")("5"), require("./reached.json")]'),
        "package.json": JSON.stringify({ dependencies: { "is-number": "7.0.0" } }),
        "reach.js": REACH,
        // Kubernetes lets a pod start before its policies apply, and a quick build gets here first.
        "try.js": `const reach = require("./reach.js");
          (async () => {
            for (let tries = 0; tries < 100 && (await reach(["${outsider.address}"])).length > 0; tries++)
              await new Promise((resolve) => setTimeout(resolve, 100));
            console.log(JSON.stringify(await reach(${JSON.stringify([internet, ...closed])})));
          })();`,
      };
      await expectOpen(insider, closed);
      await ann.publish("built", code, { build_command: "node try.js > reached.json" });
      await patiently(
        async () => expect(await (await ann.tenant.call("/built")).json()).toEqual([true, [internet]]),
        30_000,
      );
      await expectOpen(insider, closed);
    },
    TIMEOUT_MS,
  );

  test(
    "a function calls another by can_invoke, and publishes to a queue that calls a third",
    async () => {
      const { tenant } = bob;
      const inner = { name: "inner", code: 'module.exports = () => "inside";', private: true, route: null };
      const outer = { name: "outer", code: CALLER, can_invoke: ["inner"] };
      await Promise.all([
        ...[inner, outer].map((fn) => change(tenant, "POST /functions", { language: "nodejs", ...fn })),
        bob.apply("/functions/reader", { runtime: "nodejs", handler_style: "http" }, READER),
      ]);
      await bob.apply("/triggers/orders", { type: "queue", function_ref: "reader", queue: "orders" });
      await patiently(async () => expect(await tenant.text("/outer?call=inner")).toBe("200 inside"));
      expect(await tenant.text("/outer?queue=orders")).toStartWith("202 ");
      await patiently(async () =>
        expect(await bob.invocations("/functions/reader")).toMatchObject([{ trigger: "queue", status: 200 }]),
      );
    },
    TIMEOUT_MS,
  );

  test("with one more policy that allows it, the same function reaches what it was refused", async () => {
    const { namespace } = ann.tenant;
    const addresses = [outsider.address, ...(await privatePorts()), ...(await apiServer())];
    await cluster.apply({
      apiVersion: "networking.k8s.io/v1",
      kind: "NetworkPolicy",
      metadata: { namespace, name: "all-out" },
      spec: { podSelector: {}, policyTypes: ["Egress"], egress: [{}] },
    });
    await expectOpen(functionOf(ann), addresses);
    // The other tenant's own policy still holds.
    await expectClosed(functionOf(ann), await addressesOf(bob));
  });
}
