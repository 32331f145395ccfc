// What a function with a start_command does on every backend.
import { expect } from "bun:test";
import { randomBytes } from "node:crypto";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import { connect } from "#test/websocket.ts";
import { send } from "../styles/send.ts";

export const ODD_TEXT = 'it\'s "$HOME" `id`\n\\ é $$ $(PORT)';

/** Creates or updates a function through the console API. Resolves to what it shows then, or to the refusal. */
export async function deploy(tenant: Tenant, name: string, files: Record<string, string>, fields: object) {
  const exists = (await tenant.api(`GET /functions/${name}`)).status === 200;
  const { language, ...settings } = fields as { language?: string };
  const { status, body } = await (exists
    ? tenant.api(`PUT /functions/${name}/code`, { files, settings })
    : tenant.api("POST /functions", { name, files, ...fields }));
  if (status >= 400) return { error: body.error };
  const shown = await tenant.settled(name, 300_000);
  return { ...shown, error: shown.buildError };
}

/** `url` is that of `NODE_SERVER`, deployed with the variable `ODD`. */
export async function checkCalls(url: string) {
  const path = "/a%2Fb/c?x=%20";
  const { body } = await send(url, {
    method: "PATCH",
    path,
    headers: { "content-type": "text/csv" },
    body: "a,b",
  });
  const seen = JSON.parse(body.toString());
  expect(seen).toMatchObject({ method: "PATCH", url: path, body: "a,b", env: { ODD: ODD_TEXT } });
  expect(seen.headers).toMatchObject({ host: new URL(url).host, "content-type": "text/csv" });
  expect(Object.keys(seen.headers).filter((name) => name.startsWith("x-sless-"))).toEqual([]);
  for (const path of ["/health", "/healthz"])
    expect(await (await fetch(url + path, { method: "POST" })).json()).toMatchObject({ url: path });

  const bytes = randomBytes(2_000_000);
  expect((await send(url, { method: "POST", path: "/echo", body: bytes })).body.equals(bytes)).toBe(true);
  expect(await (await fetch(`${url}/write`)).json()).toMatchObject({ log: "-+" });

  // Both answers have begun, and neither can end before a third call.
  const held = await Promise.all([fetch(`${url}/hold`), fetch(`${url}/hold`)]);
  await fetch(`${url}/release`);
  for (const response of held) expect(await response.text()).toBe("held;released");

  using socket = await connect(`${url}/socket`);
  expect(await socket.next()).toBe("hi");
}

export async function checkCrash(url: string) {
  expect((await fetch(`${url}/crash`)).status).toBeGreaterThanOrEqual(500);
  await eventually(async () => expect(await (await fetch(url)).json()).toMatchObject({ log: "-" }), 90_000);
}
