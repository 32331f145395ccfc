// What release 0.1.20 answered is the oracle: first for the versions that it stored, then for new deploys of them.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { Server, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { V1 } from "#test/v1.ts";
import { simpleFunctions, slessFunctions } from "./handlers.ts";
import { releasedServer } from "./release.ts";

const SETTINGS = { MAX_FUNCTIONS_PER_USER: "100" };
const names = [...Object.keys(simpleFunctions), ...Object.keys(slessFunctions)];

/** A short stream gets a length if it has ended by the time that the gateway answers. */
const UNCOMPARED = ["date", "x-request-id", "content-length", "transfer-encoding"];

const post = (type: string, body: string) => ({ method: "POST", headers: { "content-type": type }, body });
const requests = [
  {},
  post("application/json", '{"a": [1, "é"]}'),
  post("application/x-www-form-urlencoded", "a=1&a=2&b[c]=%C3%A9"),
  post("text/plain", "é"),
  post("application/octet-stream", "bytes"),
  post("application/xml", "<a/>"),
];

async function answersOf(tenant: Tenant, name: string) {
  const answers = [];
  for (const request of requests) {
    const response = await tenant.call(`/${name}?q=1&q=2&r=%C3%A9`, request);
    const headers = [...response.headers].filter(([header]) => !UNCOMPARED.includes(header));
    answers.push({ status: response.status, headers, body: await response.text() });
  }
  return answers;
}

/** A file more makes it new code. */
async function deploy(tenant: Tenant, name: string, extra = {}) {
  if (name in simpleFunctions) {
    const { code, runtime } = simpleFunctions[name];
    await tenant.deploy(name, { ...code, ...extra }, { runtime });
  } else {
    const { code, fields } = slessFunctions[name];
    await (await V1.of(tenant)).publish(name, { ...code, ...extra }, fields);
  }
}

describeWith(["git", "python3"], "a handler of release 0.1.20", () => {
  const expected = new Map<string, unknown>();
  let server: Server;
  let tenant: Tenant;

  beforeAll(async () => {
    await using released = await new Server({ ...SETTINGS, ...(await releasedServer()) }).start();
    const owner = await released.tenant("owner");
    for (const name of names) {
      await deploy(owner, name);
      expected.set(name, await answersOf(owner, name));
    }
    await released.stop();
    server = await new Server(SETTINGS, released.dataDirectory).start();
    tenant = await server.tenant("owner");
  }, 400_000);
  afterAll(() => server?.stop());

  test.each(names)("%s answers the same as stored, and when it is deployed again", async (name) => {
    const answers = expected.get(name);
    expect(answers[0].status === 500).toBe(name.endsWith("thrown"));
    expect(await answersOf(tenant, name)).toEqual(answers);
    await deploy(tenant, name, { "NOTES.txt": "edited" });
    expect(await answersOf(tenant, name)).toEqual(answers);
  });
});
