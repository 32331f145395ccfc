import { beforeAll, expect, test } from "bun:test";
import { connect } from "node:net";
import { Environments, Functions, HttpTriggers, Packages } from "#backends/fission/objects/kinds.ts";
import { sha256Hex } from "#support/sha256.ts";
import { keepCalling, sharedServer, type Tenant } from "#test/server.ts";

const server = sharedServer({ SLESS_MAX_BODY_MB: "1" });

const ECHO = `module.exports = async ({ request, response }) => {
  if (request.query.size) return { body: "x".repeat(request.query.size) };
  if (request.query.stream) return void require("stream").Readable.from(Array(40).fill("x".repeat(65536))).pipe(response);
  if (request.query.bytes) return { body: Buffer.isBuffer(request.body) ? request.body : Buffer.concat(await request.toArray()) };
  return {
    headers: { "set-cookie": ["a=1", "b=2; Domain=example.test; path=/; HttpOnly"], "x-sless-anything": "1" },
    body: { url: request.url, method: request.method, headers: request.headers },
  };
};`;

let tenant: Tenant;
const route = (name: string, spec: object, owner = tenant) =>
  owner.store.create(HttpTriggers, {
    metadata: owner.key(name),
    spec: { methods: ["GET"], functionref: { type: "name", name: "echo" }, ...spec },
  });
const echoed = async (path: string, init?: RequestInit) => (await tenant.call(path, init)).json();

/** Sends a path exactly as written, which `fetch` would tidy. */
async function statusOfRaw(path: string) {
  const socket = connect(Number(new URL(server.url).port), "127.0.0.1");
  socket.write(`GET ${path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n`);
  return Number(
    Buffer.concat(await Array.fromAsync(socket))
      .toString()
      .split(" ")[1],
  );
}

beforeAll(async () => {
  tenant = await server.tenant();
  await tenant.deploy("echo", { "index.js": ECHO });
  await route("api", { prefix: "/api", methods: ["GET", "POST"] });
  await route("kept", { prefix: "/api/kept", keepPrefix: true });
  await route("user", { relativeurl: "/api/users/{id:[0-9]+}/{name}" });
});

test.each([
  ["/echo?a=1&a=%20", "/?a=1&a=%20"],
  ["/api", "/"],
  ["/api/a%2Fb//c/?q", "/a%2Fb/c/?q"],
  ["/api/kept/x", "/api/kept/x"],
  ["/api/users/7/ann", "/"],
  ["/api/users/x/ann", "/users/x/ann"],
])("%s reaches the function as %s", async (path, seen) => {
  expect((await echoed(path)).url).toBe(seen);
});

test("path variables arrive as headers, in UTF-8", async () => {
  const { headers } = await echoed("/api/users/7/Zoë");
  expect(headers["x-fission-params-id"]).toBe("7");
  expect(Buffer.from(headers["x-fission-params-name"], "latin1").toString()).toBe("Zoë");
});

test("an unknown route is 404, and a wrong method 405", async () => {
  for (const path of ["/echo/", "/apix", "/"]) expect((await tenant.call(path)).status).toBe(404);
  const refused = await tenant.call("/echo", { method: "DELETE" });
  expect([refused.status, refused.headers.get("allow")]).toEqual([405, "GET, POST, HEAD"]);
});

test("no path leads out of a route, to a specialize path, or to Fission's internal routes", async () => {
  const base = `/fn/${tenant.namespace}`;
  for (const path of ["/api/..%2fx", "/api/%2e%2e%5cx", "/api/%zz", "/api/a%0d%0ab"])
    expect(await statusOfRaw(base + path)).toBe(400);
  for (const path of ["/api/../nothing", "/api/specialize", "/api/V2//Specialize/", "/api/v2%2Fspecialize"]) {
    expect(await statusOfRaw(base + path)).toBe(404);
  }
  expect(await statusOfRaw(`/fission-function/${tenant.namespace}/echo`)).toBe(404);
});

test("platform credentials and forged internal headers never reach a function, but its callers' own do", async () => {
  const forged = {
    "x-fission-function-name": "other",
    "x-fission-params-id": "1",
    "x-sless-probe": "1",
    x_sless_probe: "1",
  };
  const { headers } = await echoed("/echo", { headers: { ...tenant.authorization, ...forged } });
  expect(headers["x-fission-function-name"]).toBe("echo");
  expect(Object.keys(headers).filter((name) => /authorization|sless|params/.test(name))).toEqual([]);
  expect((await echoed("/echo", { headers: { authorization: "Bearer mine" } })).headers.authorization).toBe(
    "Bearer mine",
  );
});

test("a response keeps its cookies to its tenant's path, loses internal headers, and is sandboxed", async () => {
  const { headers } = await tenant.call("/echo");
  expect(headers.getSetCookie()).toEqual([
    `a=1; Path=/fn/${tenant.namespace}`,
    `b=2; HttpOnly; Path=/fn/${tenant.namespace}/`,
  ]);
  expect(headers.has("x-sless-anything")).toBe(false);
  expect(headers.get("date")).toEndWith(" GMT");
  expect(headers.get("content-security-policy")).toMatch(/^sandbox (?!.*allow-same-origin)/);
});

test.each(["application/octet-stream", "image/png", "multipart/form-data; boundary=x"])(
  "random bytes as %s come back whole",
  async (type) => {
    const body = crypto.getRandomValues(new Uint8Array(700_000));
    const response = await tenant.call("/echo?bytes=1", {
      method: "POST",
      body,
      headers: { "content-type": type },
    });
    expect(sha256Hex(await response.bytes())).toBe(sha256Hex(body));
  },
);

test("past the size limit, a request is a 413 and a response a 502, each stating it", async () => {
  const body = new Uint8Array(1024 * 1024 + 1);
  for (const sent of [body, new Blob([body]).stream().pipeThrough(new TransformStream())]) {
    const refused = await tenant.call("/echo", { method: "POST", body: sent });
    expect([refused.status, (await refused.json()).error]).toEqual([
      413,
      expect.stringContaining("limit of 1 MB"),
    ]);
  }
  const large = await tenant.call("/echo?size=2000000");
  expect([large.status, (await large.json()).error]).toEqual([502, expect.stringContaining("limit of 1 MB")]);
  await expect(tenant.text("/echo?stream=1")).rejects.toThrow();
});

test("two tenants publish the same route, and one's calls go on while the other arrives", async () => {
  const [first, second] = [await server.tenant(), await server.tenant()];
  await first.deploy("hello", { "index.js": 'module.exports = () => "first"' });
  const stopCalling = keepCalling(() => first.call("/hello"));
  await second.deploy("hello", { "index.js": 'module.exports = () => "second"' });
  expect(await second.text("/hello")).toBe("second");
  expect(await stopCalling()).toEqual(["200 first"]);
  expect(
    await (await fetch(`${server.url}/fn/${second.namespace.replace("fission", "sless")}/hello`)).text(),
  ).toBe("second");
  expect((await fetch(`${server.url}/hello`)).status).toBe(404);
});

test("a second GET on a path is refused, naming the holder; another method, or the same trigger again, is not", async () => {
  const first = await route("first", { relativeurl: "/a" });
  await expect(route("second", { relativeurl: "/a" })).rejects.toMatchObject({
    code: "route_taken",
    message: expect.stringContaining("/first"),
  });
  await route("third", { relativeurl: "/a", methods: ["POST"] });
  expect(await tenant.store.update(HttpTriggers, first)).toEqual(first);
  const racers = await Promise.allSettled(
    [..."abcdef"].map((name) => route(`racer-${name}`, { relativeurl: "/race" })),
  );
  expect(racers.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
});

test("a private function needs its owner's token", async () => {
  await tenant.deploy("secret", { "index.js": 'module.exports = () => "in"' }, { private: true });
  expect((await tenant.call("/secret")).status).toBe(401);
  expect((await tenant.call("/secret", { headers: (await server.tenant()).authorization })).status).toBe(403);
  expect(await tenant.text("/secret", { headers: tenant.authorization })).toBe("in");
});

test.each([
  ["syntax", "module.exports = (;", {}, /SyntaxError/],
  ["entrypoint", "exports.other = () => 1;", { functionName: "index.nope" }, /nope/],
  ["mount", "module.exports = () => 1;", { secret: "absent" }, /Secret.*absent/],
])(
  "the owner alone is told of a plain function's broken %s",
  async (name, code, { functionName, secret }, cause) => {
    const owner = await server.tenant();
    const environment = owner.key("node");
    await owner.store.create(Environments, {
      metadata: environment,
      spec: { version: 3, runtime: { image: "ghcr.io/fission/node-env" } },
    });
    await owner.store.create(Packages, {
      metadata: owner.key(name),
      spec: { environment, deployment: { literal: btoa(code) } },
    });
    await owner.store.create(Functions, {
      metadata: owner.key("echo"),
      spec: {
        environment,
        package: { packageref: owner.key(name), functionName },
        InvokeStrategy: {},
        secrets: secret && [owner.key(secret)],
      },
    });
    await route("it", { relativeurl: "/it" }, owner);

    expect((await (await owner.call("/it", { headers: owner.authorization })).json()).error).toMatch(cause);
    for (const headers of [{}, tenant.authorization]) {
      const response = await owner.call("/it", { headers });
      expect([response.status, (await response.text()).trim()]).toEqual([
        500,
        "error sending request to function",
      ]);
    }
  },
);

test.each(["1", "{"])("the JSON body %s reaches the handler", async (body) => {
  const response = await tenant.call("/api", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });
  expect([response.status, (await response.json()).method]).toEqual([200, "POST"]);
});
