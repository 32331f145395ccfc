import { expect } from "bun:test";
import { writeZip } from "#bundle/index.ts";
import { eventually } from "./eventually.ts";
import type { Tree } from "./files.ts";
import { bundleOfTree, type Tenant } from "./server.ts";

export const zipOf = (tree: Tree) => writeZip(bundleOfTree(tree).files);

/** A Node handler whose result is this expression. */
export const handling = (result: string) => ({
  "handler.js": `exports.handle = async (event, context) => (${result});`,
});

/** A tenant's side of the sless API. */
export class V1 {
  private constructor(readonly tenant: Tenant) {}

  static async of(tenant: Tenant) {
    const v1 = new V1(tenant);
    expect(await v1.send("POST /ensure")).toMatchObject({ status: 200 });
    return v1;
  }

  /** As in `send("PUT /functions/f", { replicas: 0 })`. With code, it goes as a form. */
  async send(route: string, fields?: unknown, code?: Tree) {
    const [method, path] = route.split(" ");
    let body = fields instanceof Uint8Array || fields instanceof FormData ? fields : JSON.stringify(fields);
    if (code) {
      body = new FormData();
      body.set("spec", JSON.stringify(fields));
      body.set("archive", new Blob([await zipOf(code)]), "code.zip");
    }
    const { server, namespace, authorization: headers } = this.tenant;
    const response = await fetch(`${server.url}/v1/namespaces/${namespace}${path}`, {
      method,
      headers,
      body,
    });
    return { status: response.status, body: await response.json().catch(() => undefined) };
  }

  /** On the pods driver, a build may first wait for those of all the tests that run beside it. */
  settled(path: string, patienceMs = 240_000) {
    return eventually(async () => {
      const { body } = await this.send(`GET ${path}?wait=10`);
      expect(body).toMatchObject({ settled: true });
      return body;
    }, patienceMs);
  }

  /** Creates or changes an object, and answers with it once it has settled. */
  async apply(path: string, fields: object, code?: Tree) {
    const [, plural, name] = path.split("/");
    const changed = await this.send(`PUT ${path}`, fields, code);
    const { status, body } =
      changed.status === 404 ? await this.send(`POST /${plural}`, { name, ...fields }, code) : changed;
    if (status >= 300) throw new Error(`${path}: ${status} ${body.error}`);
    return this.settled(path);
  }

  /** A Ready function with an HTTP trigger of the same name. */
  async publish(name: string, code: Tree, fields: object = {}) {
    expect(await this.apply(`/functions/${name}`, { runtime: "nodejs", ...fields }, code)).toMatchObject({
      phase: "Ready",
      message: null,
    });
    await this.apply(`/triggers/${name}`, { type: "http", function_ref: name });
  }

  async invocations(path: string) {
    return (await this.send(`GET ${path}/invocations`)).body.items;
  }
}
