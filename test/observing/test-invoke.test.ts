import { beforeAll, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer, spawnSless, type Tenant } from "#test/server.ts";
import { startGate } from "../neighbours/gate.ts";

const server = sharedServer({ FISSION_INVOKE_TIMEOUT: "200ms" });
let tenant: Tenant;

const code = `export default { async fetch(request) {
  const query = new URL(request.url).searchParams;
  console.log("out");
  console.error("err");
  if (query.has("gate")) await fetch(query.get("gate"));
  const headers = [["set-cookie", "a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT"], ["set-cookie", "b=2"]];
  return new Response(Buffer.from(query.get("hex") ?? "", "hex"), { headers });
} };`;

const invoke = async (path: string, more = "&full_timeout=true") =>
  (await tenant.api(`POST /functions/f/invoke?path=${encodeURIComponent(path)}${more}`)).body;

beforeAll(async () => {
  tenant = await server.tenant();
  await tenant.deploy("f", { "index.mjs": code });
});

test("the result has every cookie, and the bytes of a body that its text would change", async () => {
  const text = await invoke("/?hex=d0b6");
  expect(text).toMatchObject({
    response_raw: "ж",
    set_cookies: ["a=1; Expires=Wed, 21 Oct 2099 07:28:00 GMT", "b=2"],
  });
  expect(text).not.toHaveProperty("response_base64");
  for (const hex of ["89504e47ff00", "efbbbf61"])
    expect(Buffer.from((await invoke(`/?hex=${hex}`)).response_base64, "base64").toHex()).toBe(hex);

  const piped = spawnSless(["invoke", "f", "--path", "/?hex=89ff00"], tenant.variables);
  expect((await piped.stdout.bytes()).toHex()).toBe("89ff00");
});

test("its request id leads to the call and its lines, which can be picked by trigger and stream", async () => {
  const { request_id } = await invoke("/");
  const own = (what: string, filter: string) =>
    tenant.api(`GET /functions/f/${what}?request_id=${request_id}&${filter}`);
  await eventually(async () => {
    expect((await own("invocations", "trigger=console")).body.items).toMatchObject([{ version: 1 }]);
    expect((await own("invocations", "trigger=http")).body.items).toEqual([]);
    expect((await own("logs", "stream=stderr")).body.items).toMatchObject([{ line: "err" }]);
    expect((await own("logs", "stream=stdout")).body.items).toMatchObject([{ line: "out" }]);
  });
  for (const [what, field] of [
    ["invocations", "trigger"],
    ["logs", "stream"],
  ])
    expect(await own(what, `${field}=other`)).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining(field) },
    });
});

test("with full_timeout a call outlasts the server's own limit", async () => {
  await using gate = startGate();
  const patient = invoke(`/?hex=61&gate=${gate.url}`);
  await gate.holds(1);
  // This one began later, so the first has waited longer than the limit too.
  expect(await invoke(`/?gate=${gate.url}`, "")).toMatchObject({
    status: 504,
    error: expect.stringContaining("0.2s (FISSION_INVOKE_TIMEOUT)"),
  });
  gate.open();
  expect(await patient).toMatchObject({ status: 200, response_raw: "a" });
});
