import { expect } from "bun:test";
import type { Tenant } from "#test/server.ts";
import { kubectl } from "../harness/kubectl.ts";

export interface Pod {
  name: string;
  node: string;
  address?: string;
}

export async function listed(namespace: string, ...what: string[]) {
  return JSON.parse(await kubectl("get", ...what, "--namespace", namespace, "--output=json")).items;
}

/** The pods that are not on their way out, each with its node and its address. */
export async function podsIn(namespace: string, selector: string): Promise<Pod[]> {
  const pods = await listed(namespace, "pods", `--selector=${selector}`);
  return pods
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ metadata, spec, status }) => ({
      name: metadata.name,
      node: spec.nodeName,
      address: status.podIP,
    }));
}

export const podsOf = ({ namespace }: Tenant, name: string) =>
  podsIn(namespace, `sless.io/role=serve,functionName=${name}`);

export const chartPods = (component: string) => podsIn("sless", `app.kubernetes.io/component=${component}`);

/** Has the scheduler put nothing on that node during the work. */
export async function avoiding<T>(node: string, work: () => Promise<T>) {
  await kubectl("cordon", node);
  try {
    return await work();
  } finally {
    await kubectl("uncordon", node);
  }
}

/** The body of an answer of the console API, which must be a success. */
export async function api(tenant: Tenant, route: string, fields?: unknown) {
  const { status, body } = await tenant.api(route, fields);
  expect(status, `${route}: ${body.error}`).toBeLessThan(300);
  return body;
}

export async function answerOf(tenant: Tenant, path: string, init?: RequestInit) {
  return (await tenant.call(path, init)).json();
}

/** Adds to a failure what the cluster has to say, since it is gone by the time that anybody reads it. */
export function explained(step: () => Promise<unknown>) {
  return () =>
    step().catch(async (error) => {
      console.error(
        await kubectl(
          "get",
          "nodes,pods,services.sless.io,functions.sless.io,functionjobs",
          "--all-namespaces",
          "--output=wide",
        ).catch(String),
      );
      for (const { name } of await podsIn("sless", "app.kubernetes.io/name=sless")) {
        const log = await kubectl("logs", "--namespace=sless", name, "--request-timeout=5s").catch(String);
        const notable = log.split("\n").filter((line) => !line.includes('"API request"'));
        console.error([name, ...notable.slice(-15)].join("\n"));
      }
      throw error;
    });
}
