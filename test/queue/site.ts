// A server with either broker, and functions that ask the test what to do with each message.

import { afterAll, beforeAll, expect } from "bun:test";
import { writeZip } from "#bundle/index.ts";
import { parseJson } from "#support/json.ts";
import { eventually } from "#test/eventually.ts";
import type { RabbitMq } from "#test/rabbitmq.ts";
import { bundleOfTree, Server, type Tenant } from "#test/server.ts";

export interface Delivery {
  // biome-ignore lint/suspicious/noExplicitAny: whatever the test published
  event: any;
  headers: Record<string, string>;
}

export interface Seen {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: Buffer;
  // biome-ignore lint/suspicious/noExplicitAny: whatever the test sent
  json: any;
}

export const TRACE = {
  traceparent: "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01",
  tracestate: "shop=17",
};

/** The function fails with whatever this throws. */
export type Listener = (delivery: Delivery) => unknown;

export class Site {
  readonly server: Server;
  readonly #listeners = new Map<string, Listener>();
  #witness?: Bun.Server<undefined>;

  /** Without RabbitMQ, the queues are in the data directory. */
  constructor(readonly broker?: RabbitMq) {
    this.server = this.newServer({ SLESS_MAX_QUEUES: "3", SLESS_MAX_MESSAGE_KB: "4" });
    beforeAll(async () => {
      this.#witness = Bun.serve({
        hostname: "127.0.0.1",
        port: 0,
        idleTimeout: 0,
        fetch: (request) => this.#hear(request),
      });
      await Promise.all([broker?.start(), this.server.start()]);
    });
    afterAll(async () => {
      await this.server.stop();
      await Promise.all([broker?.stop(), this.#witness?.stop(true)]);
    });
  }

  newServer(settings: Record<string, string>) {
    return new Server({ SLESS_RABBITMQ_URL: this.broker?.url, ...settings });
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

  /** Deploys a function at `/<name>/*` that answers as the listener does. The list gets each request that it sees. */
  async serve(tenant: Tenant, name: string, settings: object, listener: (seen: Seen) => unknown = () => {}) {
    const requests: Seen[] = [];
    const path = `${tenant.namespace}/${name}`;
    this.#listeners.set(`/${path}`, ({ event, headers }) => {
      const body = Buffer.from(event.body, "base64");
      requests.push({ ...event, headers, body, json: parseJson(body.toString()) });
      return listener(requests.at(-1));
    });
    const code = `module.exports = async (req, res) => {
      const event = { method: req.method, url: req.url, body: Buffer.concat(await req.toArray()).toString("base64") };
      const body = JSON.stringify({ event, headers: req.headers });
      const answer = await fetch("${this.#witness?.url}${path}", { method: "POST", body, redirect: "manual" });
      res.writeHead(answer.status).end(await answer.text());
    };`;
    const route = { url: `/${name}/*`, methods: ["*"] };
    await tenant.deploy(name, { "index.js": code }, { handlerStyle: "http", route, ...settings });
    return requests;
  }

  async #hear(request: Request) {
    try {
      const answer = await this.#listeners.get(new URL(request.url).pathname)?.(await request.json());
      return answer instanceof Response ? answer : new Response();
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

/** Calls an async function's URL, and resolves to the call's id. */
export async function accepted(tenant: Tenant, path: string, init: RequestInit = {}): Promise<string> {
  const response = await tenant.call(path, { method: "POST", ...init });
  const body = await response.json();
  expect(response.status, body.error).toBe(202);
  return body.id;
}

export function stands(tenant: Tenant, id: string, expected: object) {
  return eventually(async () => expect((await tenant.api(`GET /async/${id}`)).body).toMatchObject(expected));
}
