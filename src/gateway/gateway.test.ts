import { expect, test } from "bun:test";
import fc from "fast-check";
import { ownerOf } from "#auth/principal.ts";
import { labelOf } from "#functions/app-host.ts";
import { toRoute } from "#functions/function-route.ts";
import { Throttle } from "#invocation/throttle.ts";
import { silentLog } from "#support/log.ts";
import { Problem } from "#support/problem.ts";
import { TrustedProxies } from "./arrival.ts";
import { Gateway } from "./gateway.ts";
import { Hosts } from "./hosts.ts";
import { RouteIndex } from "./route-index.ts";

const ID = "0123456789abcdef";
const paths = {
  root: "/*",
  app: "/a/*",
  exact: "/a/b",
  item: "/{kind}/7",
  secret: "/secret",
  missing: "/missing",
  page: "/page",
};
const routeTo = (name: string, url: string, methods = ["GET"]) =>
  toRoute({ namespace: "own", name }, { url, methods });
const onFission = (route) => ({ ...route, routerPath: ({ raw }) => `/fn/own${raw}` });
const routes = [
  ...Object.entries(paths).map(([name, url]) => routeTo(name, url)),
  routeTo("probe", "/page", ["HEAD", "OPTIONS"]),
  ...[routeTo("plain", "/plain/*", ["POST"]), routeTo("inner", "/plain/inner", ["POST"])].map(onFission),
  onFission(routeTo("adapted", "/adapted", ["POST"])),
];

const hosts = new Hosts({
  publicUrl: "https://console.cloud.test",
  appsDomain: "apps.cloud.test",
  names: { namespaceNamedBy: (id) => (id === ID ? "own" : id) },
  domains: new Map([
    ["www.shop.test", { namespace: "own", label: "app" }],
    ["a.shared.test", { namespace: "own", label: "app" }],
    ["b.shared.test", { namespace: "other", label: "app" }],
  ]),
});

const gateway = new Gateway({
  routes: new RouteIndex({
    sources: [{ routesIn: (namespace) => (namespace === "own" ? routes : []), onRoutesChange() {} }],
    bareRoutes: () => [],
  }),
  functions: {
    get: ({ name }) =>
      name === "missing"
        ? undefined
        : { isPrivate: name === "secret", expiry: Infinity, style: name === "adapted" ? "http" : undefined },
  },
  // It answers with the headers that the request asks for, and tells what it was sent.
  runner: {
    async call({ name }, { method, path, headers, routerPath }) {
      const seen = JSON.stringify({ name, method, path, routerPath, headers: Object.fromEntries(headers) });
      return {
        response: new Response("", { headers: { seen, ...JSON.parse(headers.get("answer") ?? "{}") } }),
      };
    },
  },
  names: { namespaceMeantBy: (spelling) => spelling },
  authenticator: {
    carriesCredentials: (headers) => headers.has("authorization"),
    authenticate: async (headers) =>
      headers.has("authorization")
        ? ownerOf({ namespace: headers.get("authorization") })
        : Promise.reject(new Problem("unauthorized", "")),
  },
  hosts,
  proxies: new TrustedProxies(["10.0.0.0/8", "::1"]),
  platform: (_, pathname) =>
    pathname.startsWith("/console") ? new Response(null, { status: 418 }) : undefined,
  bodies: { limit: { bytes: 100 }, waiting: new Throttle({ rate: 0, concurrency: 0 }) },
  log: silentLog,
});

async function ask(address: string, init: RequestInit = {}, peer = "203.0.113.9") {
  const url = new URL(address, "http://host");
  const { status, headers } = await gateway.handle(new Request(url, init), url, {
    address: peer,
    port: 40_000,
  });
  return { status, answered: headers, ...JSON.parse(headers.get("seen") ?? "{}") };
}

const at = (name: string, path = "/") => `http://${name}-${ID}.apps.cloud.test${path}`;

test.each([
  ["/fn/own/a/b", {}, "GET exact /"],
  ["/fn/own/a/7", {}, "GET item /"],
  ["/fn/own/a/c?q", {}, "GET app /c?q"],
  ["/fn/own/ab", {}, "GET root /ab"],
  ["/fn/own/a/b", { method: "PUT" }, 405],
  ["/fn/own/a/b", { method: "HEAD" }, "GET exact /"],
  ["/fn/own/page", { method: "HEAD" }, "HEAD probe /"],
  ["/fn/own/page", { method: "OPTIONS", headers: { "max-forwards": "0" } }, 204],
  ["/fn/own/page", { headers: { "content-length": "2" } }, 400],
  ["/fn/other/a/b", {}, 404],
  ["/fn/own/missing", {}, 404],
  ["/fn/own/a/v2/specialize", {}, 404],
  ["/fn/own/secret", {}, 401],
  ["/fn/own/secret", { headers: { authorization: "other" } }, 403],
  ["/fn/own/secret", { headers: { authorization: "own" } }, "GET secret /"],
  ["/console/", {}, 418],
  [at("app"), {}, "GET app /"],
  [at("app", "/console/"), {}, "GET app /console/"],
  [at("app", "/fn/own/secret"), {}, "GET app /fn/own/secret"],
  [at("app", "/specialize"), {}, 404],
  [at("app"), { method: "PUT" }, 405],
  [at("exact"), {}, "GET exact /"],
  [at("exact", "/admin"), {}, 404],
  [at("item", "/cats/7"), {}, "GET item /"],
  [at("item"), {}, 404],
  [at("secret"), {}, 401],
  [at("unrouted"), {}, 404],
  [at("unrouted", "/console/"), {}, 404],
  ["http://WWW.shop.test.:8080/console/", {}, "GET app /console/"],
  ["http://b.shared.test/", {}, 404],
])("%s with %j gets %p", async (address, init, expected) => {
  const { status, method, name, path, headers } = await ask(address, init);
  expect(name ? `${method} ${name} ${path}` : status).toBe(expected);
  expect(headers?.authorization).toBeUndefined();
});

const CLAIMS = {
  "x-forwarded-for": "1.1.1.1, 198.51.100.7:4711, 10.0.0.2",
  "x-forwarded-host": "www.shop.test",
  "x-forwarded-proto": "https",
  "x-forwarded-prefix": "/elsewhere",
  x_forwarded_host: "evil.test",
  "x-real-ip": "1.1.1.1",
  forwarded: "for=1.1.1.1",
};
const forwardingIn = ({ headers }) =>
  Object.entries(headers)
    .filter(([name]) => /forwarded|real/.test(name))
    .sort()
    .map(([, value]) => value);

test("forwarding headers are believed only from a trusted proxy, and then pick the host", async () => {
  expect(forwardingIn(await ask("/fn/own/a/x", { headers: CLAIMS }))).toEqual([
    "203.0.113.9",
    "host",
    "/fn/own/a",
    "http",
  ]);
  for (const proxy of ["10.0.0.1", "::ffff:10.0.0.1", "::1"])
    expect(forwardingIn(await ask("/console/", { headers: CLAIMS }, proxy))).toEqual([
      "198.51.100.7",
      "www.shop.test",
      "",
      "https",
    ]);
  expect((await ask(at("app"))).headers["x-forwarded-proto"]).toBe("https");
});

test("a header that Connection names is dropped, unless the gateway writes it itself", async () => {
  const { headers } = await ask(at("app"), {
    headers: { connection: "X-A , x-forwarded-for", "x-a": "1", "x-b": "2" },
  });
  expect([headers["x-a"], headers["x-b"], headers["x-forwarded-for"]]).toEqual([
    undefined,
    "2",
    "203.0.113.9",
  ]);
});

test.each([
  [at("app"), "__Host-id=1; Path=/; Secure", "__Host-id=1; Path=/; Secure"],
  [at("app"), "domain=1; Domain=.Apps.Cloud.Test ; Path=/", "domain=1; Path=/"],
  [at("app"), "a=1; Domain=cloud.test; DOMAIN = %63loud.test", "a=1"],
  ["http://www.shop.test/", "a=1; Domain=shop.test", "a=1; Domain=shop.test"],
  ["http://a.shared.test/", "a=1; Domain=shared.test", "a=1"],
])("on %s the cookie %j is sent as %j, with no sandbox", async (address, cookie, expected) => {
  const answer = JSON.stringify({ "set-cookie": cookie, location: "/login", "service-worker-allowed": "/" });
  const { answered } = await ask(address, { headers: { answer } });
  const names = ["set-cookie", "location", "service-worker-allowed", "content-security-policy"];
  expect(names.map((name) => answered.get(name))).toEqual([expected, "/login", "/", null]);
});

test("a host cannot clear the cookies of a domain that it shares", async () => {
  const headers = { answer: JSON.stringify({ "clear-site-data": '"*"' }) };
  const cleared = async (address: string) =>
    (await ask(address, { headers })).answered.get("clear-site-data");
  expect(await Promise.all([at("app"), "http://www.shop.test/", "/fn/own/a"].map(cleared))).toEqual([
    '"cache", "storage"',
    '"*"',
    null,
  ]);
});

test.each([
  ["/fn/own/plain/x?q", "/fn/own/plain/x?q"],
  [at("plain", "/x?q"), "/fn/own/plain/x?q"],
  ["/fn/own/plain/inner", undefined],
  [at("plain", "/inner"), undefined],
  ["/fn/own/plain/a%2Fb", undefined],
  ["/fn/own/adapted", undefined],
])("a cross-origin call of %s takes Fission's public router at %p", async (address, expected) => {
  const { name, routerPath } = await ask(address, {
    method: "POST",
    headers: { origin: "https://page.test" },
  });
  expect([name, routerPath]).toEqual([expect.any(String), expected]);
  expect((await ask(address, { method: "POST" })).routerPath).toBeUndefined();
});

test("every name has a valid host, which leads back to it and to no other", () => {
  const name = fc.stringMatching(/^(xn--)?[a-z0-9]([-a-z0-9.]{0,60}[a-z0-9])?$/, { size: "max" });
  const property = fc.property(name, name, (one, other) => {
    const { hostname } = new URL(hosts.appUrlOf({ namespace: `fission-${ID}`, name: one }));
    expect(hostname.indexOf(".")).toBeLessThanOrEqual(63);
    expect(hosts.siteAt(hostname)).toEqual({ namespace: "own", label: labelOf(one) });
    expect(labelOf(one) === labelOf(other)).toBe(one === other);
  });
  fc.assert(property, { seed: 16 });
});
