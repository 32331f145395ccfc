// A server with a broker, and functions that ask the test what to do with each message.
import { afterAll, beforeAll, expect } from "bun:test";
import { writeZip } from "#bundle/index.ts";
import { eventually } from "#test/eventually.ts";
import { RabbitMq } from "#test/rabbitmq.ts";
import { bundleOfTree, Server, type Tenant } from "#test/server.ts";

export interface Delivery {
  // biome-ignore lint/suspicious/noExplicitAny: whatever the test published
  event: any;
  headers: Record<string, string>;
}

/** The function fails with whatever this throws. */
export type Listener = (delivery: Delivery) => unknown;

export class Site {
  readonly broker = new RabbitMq();
  readonly server: Server;
  readonly #listeners = new Map<string, Listener>();
  #witness?: Bun.Server<undefined>;

  constructor(settings: Record<string, string>) {
    this.server = new Server({ SLESS_RABBITMQ_URL: this.broker.url, ...settings });
    beforeAll(async () => {
      this.#witness = Bun.serve({
        hostname: "127.0.0.1",
        port: 0,
        idleTimeout: 0,
        fetch: (request) => this.#hear(request),
      });
      await Promise.all([this.broker.start(), this.server.start()]);
    });
    afterAll(async () => {
      await this.server.stop();
      await Promise.all([this.broker.stop(), this.#witness?.stop(true)]);
    });
  }

  async tenant(server = this.server, sub?: string) {
    const tenant = await server.tenant(sub);
    await v1(tenant, "POST /ensure");
    return tenant;
  }

  /** Deploys the function `worker`, and the trigger `reader` on the queue `orders`. */
  async consume(tenant: Tenant, listener: Listener, trigger: object = {}) {
    this.#listeners.set(`/${tenant.namespace}`, listener);
    const code = `exports.handle = async (event, { headers }) => {
      const body = JSON.stringify({ event, headers });
      const answer = await fetch("${this.#witness?.url}${tenant.namespace}", { method: "POST", body });
      if (!answer.ok) throw new Error(await answer.text());
    };`;
    const form = new FormData();
    form.set("spec", JSON.stringify({ name: "worker", runtime: "nodejs" }));
    form.set("archive", new Blob([await writeZip(bundleOfTree({ "handler.js": code }).files)]));
    expect(await v1(tenant, "POST /functions", form)).toMatchObject({ status: 201 });
    const fields = { name: "reader", type: "queue", queue: "orders", function_ref: "worker", ...trigger };
    expect(await v1(tenant, "POST /triggers", fields)).toMatchObject({ status: 201 });
  }

  async #hear(request: Request) {
    try {
      await this.#listeners.get(new URL(request.url).pathname)?.(await request.json());
      return new Response();
    } catch (error) {
      return new Response(error.message, { status: 500 });
    }
  }
}

/** Calls the sless API, as in `v1(tenant, "GET /queues")`. */
export async function v1(tenant: Tenant, route: string, body?: unknown, namespace = tenant.namespace) {
  const [method, path] = route.split(" ");
  const isRaw = body === undefined || body instanceof FormData || body instanceof Blob;
  const response = await fetch(`${tenant.server.url}/v1/namespaces/${namespace}${path}`, {
    method,
    headers: tenant.authorization,
    body: isRaw ? body : JSON.stringify(body),
  });
  return { status: response.status, body: await response.json().catch(() => undefined) };
}

export async function publish(tenant: Tenant, event: unknown, queue = "orders"): Promise<string> {
  const answer = await v1(tenant, `POST /queues/${queue}/messages`, event);
  expect(answer).toMatchObject({ status: 202 });
  return answer.body.id;
}

export function shows(tenant: Tenant, path: string, expected: object, patienceMs?: number) {
  return eventually(
    async () => expect((await v1(tenant, `GET ${path}`)).body).toMatchObject(expected),
    patienceMs,
  );
}

export function refusal(status: number, cause: string) {
  return { status, body: { error: expect.stringContaining(cause) } };
}
