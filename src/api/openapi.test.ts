import { expect, test } from "bun:test";
import { ownerOf } from "#auth/principal.ts";
import { settings } from "#functions/settings.ts";
import { createApi, isApiPath } from "./app.ts";
import { ResourceService } from "./v1/resource-service.ts";

const app = createApi({
  authenticator: { authenticate: () => ownerOf({ namespace: "n" }) },
  names: { namespaceMeantBy: (name) => name },
  tenants: { exists: () => true, ensure() {} },
  policy: { archiveLimits: {}, maxInlineBytes: 1024, maxEnvBytes: 0 },
  // It refuses bad input before it uses any of its own parts.
  resources: ResourceService.prototype,
  commands: {},
  history: { audit() {} },
  log: { info() {}, debug() {} },
});
// The last column has the settings that the door spells differently.
const doors = [
  ["/console/api", "/functions", { ttl: "expires_at" }],
  ["/v1", "/namespaces/{namespace}/functions", { max_scale: "replicas" }],
];

test.each(doors)("the document of %s has every route, reference and setting", async (base, path, other) => {
  expect(isApiPath(`${base}/openapi.json`)).toBe(true);
  const document = await (await app.request(`${base}/openapi.json`)).json();
  expect(document.openapi).toBe("3.1.0");
  for (const [, target] of JSON.stringify(document).matchAll(/"\$ref":"#\/(.*?)"/g))
    expect(document).toHaveProperty(target.split("/"));
  for (const { method, path } of app.routes.filter((route) => route.path.startsWith(`${base}/`))) {
    const described = path.slice(base.length).replace(/:(\w+)/g, "{$1}");
    if (method !== "ALL" && described !== "/openapi.json")
      expect(document.paths).toHaveProperty([described, method.toLowerCase()]);
  }
  const { requestBody, responses } = document.paths[path].post;
  for (const { content } of [requestBody, responses[201]]) {
    const fields = content["application/json"].schema.properties;
    for (const { name } of Object.values(settings))
      expect(fields[name] ?? fields[other[name]], name).toBeDefined();
  }
});

test.each(doors)(
  "%s refuses bad input by the field's name, whatever its content type",
  async (base, path) => {
    const url = base + path.replace("{namespace}", "n");
    const refusal = async (url, init) => (await app.request(url, init)).json();
    const post = (body) => refusal(url, { method: "POST", body, headers: { "content-type": "text/plain" } });
    const naming = (field) => ({
      code: "bad_request",
      error: expect.stringContaining(`${field}: `),
      details: expect.arrayContaining([
        { code: "field_invalid", params: { field, reason: expect.anything() } },
      ]),
    });
    expect(await post('{"name":"f","memory_mb":1}')).toEqual(naming("memory_mb"));
    expect(await post('{"name":"f","colour":1}')).toEqual(naming("colour"));
    expect(await refusal(`${url}/f?wait=x&code=x`)).toEqual(naming(base === "/v1" ? "wait" : "code"));
    const endless = new ReadableStream({ pull: (body) => body.enqueue(new Uint8Array(65_536)) });
    expect((await post(endless)).code).toBe("too_large");
  },
);
