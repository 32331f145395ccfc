import type { Tenant } from "#test/server.ts";

export const resource = (type: string, name: string, ...attributes: string[]) =>
  `resource "sless_${type}" "${name}" {\n name = "${name}"\n ${attributes.join("\n ")}\n}\n`;

export const NODE = 'runtime = "nodejs"\n source_dir = "code"';

/** A Node handler that answers with this expression. */
export const returning = (expression: string) => ({
  "code/handler.js": `exports.handle = async (event) => (${expression});\n`,
});

/** Calls the API behind Terraform's back, as in `v1(tenant, "PATCH /services/it", { replicas: 0 })`. */
export async function v1(tenant: Tenant, route: string, body?: object | Uint8Array) {
  const [method, path] = route.split(" ");
  const response = await tenant.platform.client.send({
    method,
    path: `/v1/namespaces/${tenant.namespace}${path}`,
    ...(body instanceof Uint8Array ? { body } : { json: body }),
  });
  return response.status === 204 ? undefined : response.json();
}
