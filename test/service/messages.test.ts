// What a real server says, by its codes and in Russian.
import { expect, test } from "bun:test";
import { inEnglish } from "#support/messages/index.ts";
import { englishIn } from "#test/english.ts";
import { sharedServer } from "#test/server.ts";
import { translateMessage, translateText } from "#web/i18n/translate.ts";

const server = sharedServer();
const HELLO = 'module.exports = () => "hi";';
const node = (fields: object) => ({ name: "new", language: "nodejs", code: HELLO, ...fields });

function expectRussian(text: string, ...foreign: string[]) {
  const russian = translateText(text, "ru");
  expect(russian).toMatch(/[а-я]/);
  expect(englishIn(russian, ...foreign), russian).toEqual([]);
  for (const words of foreign) expect(russian).toContain(words);
}

test("an error has the codes and parameters of its text, with fields as the request spells them", async () => {
  const tenant = await server.tenant();
  const twice = node({ env: { API_KEY: "a" }, secret_env: { API_KEY: "b" }, min_scale: 2 });
  const about = (field: string, code: string) => ({
    code: "field_invalid",
    params: { field, reason: { code, params: {} } },
  });
  expect((await tenant.api("POST /functions", twice)).body).toEqual({
    error: "min_scale: must be at most max_scale; secret_env.API_KEY: is also a plain variable",
    code: "bad_request",
    details: [about("min_scale", "above_max_scale"), about("secret_env.API_KEY", "also_plain_variable")],
  });

  // Read back from the text, this name would be divided from its reason at another place.
  const odd = await tenant.api("POST /functions", node({ "a: is required; b": 1 }));
  expect(odd.body.details).toEqual([about("a: is required; b", "unknown_field")]);
});

test("refusals of every kind are Russian, by their codes and by their text alike", async () => {
  const tenant = await server.tenant();
  await tenant.deploy("f", { "index.js": HELLO });
  const limited = await tenant.withKey({ scopes: ["read"], functions: ["f"] });
  const creations = [
    { name: "f" },
    { route: "/f" },
    { route: "/{a}/*" },
    { schedule: "61 * * * *" },
    { env: { 1: "a" }, memory_mb: 1.5, methods: ["FETCH"] },
    { rollout: { steps: [5, 1], interval: "x" } },
    { timeout_sec: 1e6 },
    { handler_style: "wsgi" },
    { code: undefined, files: { "a.js": HELLO, "b.js": HELLO } },
    { code: undefined, files: { "../a.js": HELLO } },
    { code: `//${"x".repeat(1024 * 1024)}` },
  ];
  const refusals = await Promise.all([
    ...creations.map((fields) => tenant.api("POST /functions", node(fields))),
    tenant.api("POST /functions", "{"),
    tenant.api("GET /functions/absent"),
    tenant.api("GET /nowhere"),
    tenant.api("GET /functions/f/logs?since=x"),
    tenant.api("POST /functions/f/rollback", { version: 9 }),
    tenant.api("PUT /functions/f/traffic", { weights: { 1: 5 } }),
    tenant.api("POST /keys", { name: " ", scopes: ["x"], expires_in: "1" }),
    tenant.api("POST /domains", { host: "*.example.test", function: "f" }),
    limited.api("GET /functions/other"),
    limited.api("DELETE /functions/f"),
  ]);
  for (const { body } of refusals) {
    expect(inEnglish(body.details)).toBe(body.error);
    expectRussian(body.error);
    expect(body.details.map((detail) => translateMessage(detail, "ru")).join("; ")).toBe(
      translateText(body.error, "ru"),
    );
  }
});

test.each([
  [node({ code: "require('left-pad');" }), []],
  [node({ code: "module.exports = { port: 1 };" }), []],
  [node({ code: "throw new Error('the disk is not ready');" }), ["Error: the disk is not ready"]],
  [node({ start_command: "echo nothing to do here" }), ["nothing to do here"]],
  [node({ language: "python", code: "def main(a, b, c): pass" }), []],
])("why code does not load is Russian, around what the code itself said (%#)", async (request, foreign) => {
  const { status, body } = await (await server.tenant()).api("POST /functions", request);
  expect(status).toBe(422);
  expectRussian(body.error, ...foreign);
});
