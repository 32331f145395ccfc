import { expect } from "bun:test";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import { send } from "../styles/send.ts";
import { everything } from "./apps.ts";

/** Deploys an app that answers with its name and the URL that it sees. */
export function deployNamed(tenant: Tenant, name: string) {
  const code = `export default { fetch: (request) => new Response("${name} " + request.url) };`;
  return tenant.deploy(name, { "index.mjs": code }, everything(name));
}

export function domainOnce(tenant: Tenant, host: string, expected: object) {
  return eventually(async () => {
    const { body } = await tenant.api(`GET /domains/${host}`);
    expect(body).toMatchObject(expected);
    return body;
  }, 90_000);
}

/** What the server at that URL answers for a host, by plain HTTP. */
export async function answerAt(url: string, host: string, path = "/") {
  const { status, body, headers } = await send(url, { path, headers: { host } });
  return status === 200 ? body.toString() : `${status} ${headers.location ?? ""}`.trim();
}
