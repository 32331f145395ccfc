import { beforeAll, expect, test } from "bun:test";
import { findTargetHandler } from "hono/utils/handler";
import { createApi } from "#api/app.ts";
import { scopes } from "#auth/principal.ts";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { ConfigMaps, Secrets } from "#store/core-kinds.ts";
import { allowedKinds } from "#tenants/allowlist.ts";
import { eventually } from "#test/eventually.ts";
import { sharedServer, Tenant } from "#test/server.ts";
import { CALLER } from "../shipping/versions.suite.ts";

const server = sharedServer();
const MARK = "owners-own";

/** Taken from the router itself, so that a new route cannot go untested. */
const handlers = createApi({ policy: { archiveLimits: {} } }).routes.filter(
  ({ method, path }) => method !== "ALL" && !path.includes("*"),
);
const routes = handlers.map(({ method, path }) => `${method} ${path}`);
const permissions = new Map(
  handlers.flatMap(({ method, path, handler }) => {
    const { permission } = findTargetHandler(handler);
    return permission ? [[`${method} ${path}`, permission]] : [];
  }),
);
const open =
  /^GET \/(v1\/openapi.json|health(\/ready)?|console(\/|\/health|\/sign-in.json|\/api\/openapi.json|\/:file.*)?)$/;
const guarded = [...new Set(routes)].filter((route) => !open.test(route));

let owner: Tenant;
let stranger: Tenant;
let before: unknown;
/** A third tenant's credentials. Its requests name a function that it does not have, so they change nothing. */
let credentials: Record<string, Tenant>;

const everything = () =>
  Promise.all(allowedKinds.map(async ({ kind }) => (await owner.store.list(kind, owner)).items));

beforeAll(async () => {
  [owner, stranger] = [await server.tenant(), await server.tenant()];
  const code = { "index.js": `module.exports = () => { console.log("${MARK}"); return "${MARK}"; }` };
  await owner.deploy(MARK, code, { private: true, env: { A: MARK }, schedule: "@yearly" });
  await owner.deploy(MARK, code, { private: true, env: { A: `${MARK}2` }, schedule: "@yearly" });
  await owner.call(`/${MARK}`, { headers: owner.authorization });
  for (const kind of [Secrets, ConfigMaps]) await owner.store.create(kind, { metadata: owner.key(MARK) });
  before = await everything();

  const team = await server.tenant();
  await team.deploy("caller", { "index.js": CALLER }, { canInvoke: ["caller"] });
  credentials = {
    ...Object.fromEntries(
      await Array.fromAsync(scopes, async (scope) => [scope, await team.withKey({ scopes: [scope] })]),
    ),
    limited: await team.withKey({ scopes, functions: ["caller"] }),
    expired: await team.withKey({ scopes, expires_in: 1 }),
    revoked: await team.withKey({ name: "revoked", scopes }),
    function: new Tenant(server, team.namespace, await team.text("/caller?token=1")),
  };
  await team.api(
    `DELETE /keys/${(await team.api("GET /keys")).body.find(({ name }) => name === "revoked").id}`,
  );
  await eventually(async () =>
    expect((await credentials.expired.api("POST /auth")).body.error).toContain("expired"),
  );
});

function send(route: string, namespace: string, headers: object) {
  const [method, pattern] = route.split(" ");
  // A message makes its queue, which would give the stranger one of that name.
  const name = pattern.endsWith("/messages") ? "orders" : MARK;
  const path = pattern.replace(":namespace", namespace).replace(":name", name);
  const theirs = { metadata: owner.key(MARK), name: "copy", code: "module.exports = () => 1" };
  const code = method === "PUT" ? { code: theirs.code } : { files: { "index.js": theirs.code } };
  const bodies = { code, clone: { name: "copy" } };
  const body = path.startsWith("/console")
    ? (bodies[path.split("/").at(-1)] ?? {})
    : { metadata: theirs.metadata };
  return fetch(server.url + path, {
    method,
    headers: { "content-type": "application/merge-patch+json", ...headers },
    body: method === "GET" ? undefined : JSON.stringify(body),
  });
}

test("the table has every API's routes", () => {
  for (const part of ["/console/api/functions/:name/export", "/secrets/:name", "/archives", "/canaryconfigs"])
    expect(guarded.join()).toContain(part);
});

test.each(guarded)("%s needs a token, and gives a second tenant nothing of the first's", async (route) => {
  expect((await send(route, owner.namespace, {})).status).toBe(401);
  if (route.includes(":namespace")) {
    for (const spelling of [owner.namespace, owner.namespace.replace("fission", "sless")]) {
      expect((await send(route, spelling, stranger.authorization)).status).toBe(403);
    }
  }
  const response = await send(route, stranger.namespace, stranger.authorization);
  if (response.ok) expect(await response.text()).not.toContain(MARK);
  else expect(response.status).toBeWithin(400, 500);
});

/** Of the routes that change something or call a function, only these need less than `deploy`. */
const WITHOUT_DEPLOY = {
  "POST /console/api/auth": "any",
  "POST /v1/namespaces/:namespace/ensure": "any",
  "POST /console/api/functions/:name/invoke": "invoke",
  "POST /console/api/queues/:name/messages": "publish",
  "POST /v1/namespaces/:namespace/queues/:name/messages": "publish",
};

/** The refusal that each credential must get. Any other must get past the check. */
function refusalsFor({ scope, orScope, subject }) {
  const unless = (isAllowed: boolean) => (isAllowed ? undefined : 403);
  const has = (...held: string[]) => scope === "any" || held.includes(scope) || held.includes(orScope);
  const isWithinLimit = subject === "none" || subject === "some";
  return {
    read: unless(has("read")),
    deploy: unless(has("deploy", "read")),
    invoke: unless(has("invoke")),
    publish: unless(has("publish")),
    limited: unless(isWithinLimit),
    function: unless(has("invoke", "publish") && isWithinLimit),
    expired: 401,
    revoked: 401,
  };
}

test.each(guarded)("%s declares its scope, and lets in just the credentials that have it", async (route) => {
  const permission = permissions.get(route);
  expect(permission?.scope).toBe(route.startsWith("GET") ? "read" : (WITHOUT_DEPLOY[route] ?? "deploy"));
  expect(permission.action !== undefined).toBe(permission.scope === "deploy");
  for (const [kind, refusal] of Object.entries(refusalsFor(permission))) {
    const { namespace, authorization } = credentials[kind];
    const response = await send(route, namespace, authorization);
    const answer = `${kind} ${response.status} ${await response.text()}`;
    // The handler may yet refuse a limited key, for the function that the body names.
    const passed =
      kind === "limited" ? /^\w+ 401|needs the scope|whole tenant/ : /^\w+ 401|needs the scope|is limited to/;
    if (refusal) expect(answer).toStartWith(`${kind} ${refusal}`);
    else expect(answer).not.toMatch(passed);
    if (route.includes(":namespace"))
      expect((await send(route, owner.namespace, authorization)).status).toBe(refusal ?? 403);
  }
});

test("a private function, and any function by its name, lets in just what may invoke it", async () => {
  const { namespace } = credentials.read;
  await credentials.deploy.deploy("closed", { "index.js": "module.exports = () => 1;" }, { private: true });
  const statusesAt = (path: string) =>
    Array.fromAsync(
      Object.values(credentials),
      async ({ authorization: headers }) => (await fetch(server.url + path, { headers })).status,
    );
  // In the order read, deploy, invoke, publish, limited, expired, revoked, function.
  for (const path of [`/fn/${namespace}/closed`, `/v1/namespaces/${namespace}/call/closed`])
    expect(await statusesAt(path)).toEqual([403, 403, 200, 403, 403, 401, 401, 403]);
  expect(await statusesAt(`/v1/namespaces/${namespace}/call/caller?token=1`)).toEqual([
    403, 403, 200, 403, 200, 401, 401, 200,
  ]);
  expect((await fetch(`${server.url}/v1/namespaces/${namespace}/call/caller`)).status).toBe(401);
  for (const path of [`/fn/${owner.namespace}/${MARK}`, `/v1/namespaces/${owner.namespace}/call/${MARK}`])
    expect(await statusesAt(path)).toEqual([403, 403, 403, 403, 403, 401, 401, 403]);
});

test("the same names and routes shadow nothing, and no path leads to a private function", async () => {
  await stranger.deploy(MARK, { "index.js": 'module.exports = () => "stranger"' });
  await stranger.deploy(
    "shadow",
    { "index.js": 'module.exports = () => "stranger"' },
    { route: { url: `/fn/${owner.namespace}/${MARK}`, methods: ["GET"] } },
  );
  expect(await owner.text(`/${MARK}`, { headers: owner.authorization })).toBe(MARK);
  expect((await owner.call(`/${MARK}`, { headers: stranger.authorization })).status).toBe(403);
  expect(
    (await stranger.call(`/../${owner.namespace}/${MARK}`, { headers: stranger.authorization })).status,
  ).toBe(403);
  const escaping = await stranger.api(`POST /functions/shadow/invoke?path=/../../${owner.namespace}/${MARK}`);
  expect(escaping.body.response_raw).toBe("stranger");
  expect(
    (
      await fetch(`${server.url}/console/operator`, {
        method: "POST",
        headers: stranger.authorization,
        body: "{}",
      })
    ).status,
  ).toBe(403);
});

test("after all that, the first tenant's objects are as they were", async () => {
  expect(await everything()).toEqual(before);
  expect(await owner.store.get(Functions, owner.key(MARK))).toBeDefined();
});

test("the OpenAPI document describes exactly the console's routes", async () => {
  const { paths } = await (await fetch(`${server.url}/console/api/openapi.json`)).json();
  const described = Object.entries(paths).flatMap(([path, item]) =>
    Object.keys(item).map(
      (method) => `${method.toUpperCase()} /console/api${path.replace(/\{(\w+)\}/g, ":$1")}`,
    ),
  );
  expect(described.sort()).toEqual(guarded.filter((route) => route.includes("/console/api")).sort());
  expect(paths["/functions"].post.requestBody.content["application/json"].schema.required).toEqual(["name"]);
});
