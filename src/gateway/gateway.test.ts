import { expect, test } from "bun:test";
import { toRoute } from "#functions/function-route.ts";
import { Throttle } from "#invocation/throttle.ts";
import { silentLog } from "#support/log.ts";
import { Problem } from "#support/problem.ts";
import { Gateway } from "./gateway.ts";
import { RouteIndex } from "./route-index.ts";

const paths = {
  root: "/*",
  app: "/a/*",
  exact: "/a/b",
  item: "/{kind}/7",
  secret: "/secret",
  missing: "/missing",
};
const routes = Object.entries(paths).map(([name, url]) =>
  toRoute({ namespace: "own", name }, { url, methods: ["GET"] }),
);

const gateway = new Gateway({
  routes: new RouteIndex({
    sources: [{ routesIn: (namespace) => (namespace === "own" ? routes : []), onRoutesChange() {} }],
    functions: {
      get: ({ name }) =>
        name === "missing" ? undefined : { isPrivate: name === "secret", expiry: Infinity },
    },
    bareRoutes: () => [],
  }),
  runner: {
    call: async ({ name }, { path, headers }) => ({
      response: new Response(`${name} ${path} ${headers.has("authorization")}`),
    }),
  },
  names: { namespaceMeantBy: (spelling) => spelling },
  authenticator: {
    carriesCredentials: (headers) => headers.has("authorization"),
    authenticate: async (headers) =>
      headers.has("authorization")
        ? { namespace: headers.get("authorization") }
        : Promise.reject(new Problem("unauthorized", "")),
  },
  bodyLimit: { bytes: 100 },
  uploads: new Throttle({ rate: 0, concurrency: 0 }),
  log: silentLog,
});

test.each([
  ["/fn/own/a/b", {}, "exact / false"],
  ["/fn/own/a/7", {}, "item / false"],
  ["/fn/own/a/c?q", {}, "app /c?q false"],
  ["/fn/own/ab", {}, "root /ab false"],
  ["/fn/own/a/b", { method: "PUT" }, 405],
  ["/fn/other/a/b", {}, 404],
  ["/fn/own/missing", {}, 404],
  ["/fn/own/a/v2/specialize", {}, 404],
  ["/fn/own/secret", {}, 401],
  ["/fn/own/secret", { headers: { authorization: "other" } }, 403],
  ["/fn/own/secret", { headers: { authorization: "own" } }, "secret / false"],
])("%s with %j gets %p", async (path, init, expected) => {
  const url = new URL(path, "http://host");
  const response = await gateway.handle(new Request(url, init), url);
  expect(response.ok ? await response.text() : response.status).toBe(expected);
});
