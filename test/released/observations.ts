// All that a tenant can see of what is stored. Reading it changes nothing; `answersOf` adds to the history.
import { expect } from "bun:test";
import type { Tenant } from "#test/server.ts";

const CONSOLE = "/console/api";
const ROLLED_OUT_TWICE = ["function", "service"];

/** The answers to these GETs, by path. */
export async function read(tenant: Tenant, paths: string[]) {
  const entries = paths.map(async (path) => {
    const response = await fetch(tenant.server.url + path, { headers: tenant.authorization });
    return [path, { status: response.status, body: await response.json() }];
  });
  return Object.fromEntries(await Promise.all(entries));
}

export async function functionNames(tenant: Tenant): Promise<string[]> {
  return (await tenant.api("GET /functions")).body.map(({ name }) => name).sort();
}

export async function viewPaths(tenant: Tenant) {
  const lists = ["functions", "environments", "packages", "httptriggers", "timetriggers"];
  const kinds = ["functions", "services", "triggers", "jobs"];
  return [
    ...lists.map((list) => `${CONSOLE}/${list}`),
    ...(await functionNames(tenant)).flatMap((name) => [
      `${CONSOLE}/functions/${name}`,
      `${CONSOLE}/functions/${name}/files`,
    ]),
    ...kinds.map((kind) => `/v1/namespaces/${tenant.namespace}/${kind}`),
  ];
}

export async function historyPaths(tenant: Tenant) {
  return [
    `${CONSOLE}/usage?month=${new Date().toISOString().slice(0, 7)}`,
    ...(await functionNames(tenant)).flatMap((name) => [
      `${CONSOLE}/functions/${name}/invocations`,
      `${CONSOLE}/functions/${name}/logs`,
    ]),
    ...["functions/function", "services/service", "jobs/own-code"].map(
      (object) => `/v1/namespaces/${tenant.namespace}/${object}/invocations`,
    ),
  ];
}

/** A field may have been added, at any depth. None may have gone or changed, and neither may an item of a list. */
export async function expectStillShown(tenant: Tenant, earlier: Record<string, object>) {
  const present = await read(tenant, Object.keys(earlier));
  expect(withoutNewFields(present, earlier)).toEqual(JSON.parse(JSON.stringify(earlier), madeEditable));
}

/** The one intended change: the console could not change a function of `/v1`, or roll it back, and now it can. */
function madeEditable(_: string, value) {
  if (!value?.read_only || value.name === "own-code") return value;
  return { ...value, read_only: false, can_roll_back: ROLLED_OUT_TWICE.includes(value.name) };
}

/** `toMatchObject` would list the new fields too, and bury the one that changed. */
function withoutNewFields(present: unknown, earlier: unknown): unknown {
  if (Array.isArray(present)) return present.map((item, index) => withoutNewFields(item, earlier?.[index]));
  if (!(present instanceof Object && earlier instanceof Object)) return present;
  return Object.fromEntries(
    Object.keys(earlier).map((key) => [key, withoutNewFields(present[key], earlier[key])]),
  );
}

/** The status and the text. The gateway's own refusals may be reworded, so their code stands for them. */
async function summary(response: Response) {
  const text = await response.text();
  const isRefusal = response.status >= 400 && response.headers.get("content-type")?.includes("json");
  return `${response.status} ${isRefusal ? JSON.parse(text).code : text}`;
}

const PUBLIC = ["redeployed", "rolled-back", "private", "built", "throws", "simple", "plain"];
const OF_V1 = ["function", "service", "worker", "no-code", "failed", "failed-update"];

/** Calls every route of the fixtures once. */
export async function answersOf(owner: Tenant, stranger: Tenant) {
  const calls: Record<string, Promise<Response>> = {
    ...Object.fromEntries([...PUBLIC, ...OF_V1].map((path) => [path, owner.call(`/${path}`)])),
    "private, to its owner": owner.call("/private", { headers: owner.authorization }),
    "private, to a stranger": owner.call("/private", { headers: stranger.authorization }),
    "simple, by POST": owner.call("/simple", { method: "POST" }),
  };
  const entries = Object.entries(calls).map(async ([name, call]) => [name, await summary(await call)]);
  return Object.fromEntries(await Promise.all(entries));
}
