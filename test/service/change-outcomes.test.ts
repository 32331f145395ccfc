import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { sharedServer, type Tenant } from "#test/server.ts";

const server = sharedServer();

const newId = () => randomBytes(16).toString("hex");
const makeKey = (tenant: Tenant, id: string, fields = {}) =>
  fetch(`${server.url}/console/api/keys`, {
    method: "POST",
    headers: { ...tenant.authorization, "x-sless-change-id": id },
    body: JSON.stringify({ name: "ci", scopes: ["read"], ...fields }),
  });
const outcomeOf = async (tenant: Tenant, id: string) => (await tenant.api(`GET /changes/${id}`)).body;

test("a change's answer is given again, to its caller alone, and the change is not repeated", async () => {
  const [tenant, stranger, id] = [await server.tenant(), await server.tenant(), newId()];
  const body = await (await makeKey(tenant, id)).text();
  const colleague = await tenant.withKey({ scopes: ["deploy"] });
  for (const other of [stranger, colleague]) expect(await outcomeOf(other, id)).toEqual({ state: "unknown" });
  expect(await outcomeOf(tenant, id)).toEqual({ state: "answered", status: 201, body });

  expect((await makeKey(tenant, id)).status).toBe(409);
  expect((await tenant.api("GET /keys")).body.map(({ name }) => name)).toEqual(["ci", "test"]);
});

test("a refusal is an answer too, and an id that is not one is refused", async () => {
  const [tenant, id] = [await server.tenant(), newId()];
  await makeKey(tenant, id, { scopes: [] });
  expect(await outcomeOf(tenant, id)).toMatchObject({ status: 400, body: expect.stringContaining("scopes") });
  expect(await (await makeKey(tenant, "1")).text()).toContain("32 random hexadecimal digits");
});

test("a change that was reported unknown is refused when it arrives late", async () => {
  const [tenant, id] = [await server.tenant(), newId()];
  expect(await outcomeOf(tenant, id)).toEqual({ state: "unknown" });
  expect((await makeKey(tenant, id)).status).toBe(409);
  expect((await tenant.api("GET /keys")).body).toEqual([]);
});

test("after a restart the audit trail still knows that it was made", async () => {
  const [tenant, id] = [await server.tenant(), newId()];
  await makeKey(tenant, id);
  await server.stop();
  await server.start();
  expect(await outcomeOf(tenant, id)).toEqual({ state: "audited", failure: null });
});
