// The service on a cluster that has real Fission with Node and Python. docs/compatibility.md says how to run it.
import { beforeAll, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { scenario, workspaceFor } from "#test/scenario.ts";
import { keepCalling, type Tenant } from "#test/server.ts";
import { examples } from "../provider/examples.ts";
import { hasStaticTenancy, PATIENCE_MS, sharedService } from "./service.ts";

const service = sharedService();
let tenant: Tenant;

beforeAll(async () => {
  tenant = await service.signUp();
}, PATIENCE_MS);

const slowly = (title: string, body: () => Promise<void>) => test(title, body, PATIENCE_MS);
const node = (text: string) =>
  `module.exports = () => { console.log("printed"); return process.env.A + "${text}"; };`;
const python = (text: string) =>
  `import os\n\ndef main():\n    print("printed", flush=True)\n    return os.environ["A"] + "${text}"\n`;

for (const [language, code] of [
  ["nodejs", node],
  ["python", python],
] as const) {
  slowly(`${language}: create, invoke, logs, a failed edit, an edit, rollback and delete`, async () => {
    const answer = async () => (await tenant.api("POST /functions/f/invoke")).body.response_raw;
    expect(
      await tenant.api("POST /functions", { name: "f", language, code: code("1"), env: { A: "v" } }),
    ).toMatchObject({ status: 201 });
    expect([await tenant.text("/f"), await answer()]).toEqual(["v1", "v1"]);
    await eventually(async () =>
      expect(JSON.stringify((await tenant.api("GET /functions/f/logs")).body)).toContain("printed"),
    );

    const broken = await tenant.api("PUT /functions/f/code", { code: `${code("x")}\n)` });
    expect(broken).toMatchObject({
      status: 422,
      body: { error: expect.stringMatching(/line \d.*SyntaxError/) },
    });
    expect(await tenant.api("PUT /functions/f/code", { code: code("2") })).toMatchObject({ status: 200 });
    expect(await answer()).toBe("v2");
    expect(await tenant.api("POST /functions/f/rollback")).toMatchObject({ status: 200 });
    expect(await answer()).toBe("v1");

    expect((await tenant.api("GET /functions/f/invocations")).body.items).toHaveLength(4);
    expect(await tenant.api("DELETE /functions/f")).toMatchObject({ status: 200 });
    await eventually(async () => expect((await tenant.api("GET /packages")).body).toEqual([]));
  });
}

slowly("an always-on function that is deleted keeps no pod", async () => {
  const request = { name: "always", language: "nodejs", code: node(""), min_scale: 1 };
  expect(await tenant.api("POST /functions", request)).toMatchObject({ status: 201 });
  expect(await service.podsOf(tenant.key("always"))).not.toEqual([]);
  expect(await tenant.api("DELETE /functions/always")).toMatchObject({ status: 200 });
  // Long enough for a Deployment that outlived it to replace the pod.
  await Bun.sleep(10_000);
  expect([await service.podsOf(tenant.key("always")), await tenant.stored()]).toEqual([[], []]);
});

slowly("a large archive with a dependency is built, and a missing dependency is explained", async () => {
  const noise = Buffer.from(crypto.getRandomValues(new Uint8Array(400_000))).toString("base64");
  const files = (version: string) => ({
    noise,
    "index.js": 'module.exports = () => String(require("is-number")("5"));',
    "package.json": JSON.stringify({ dependencies: { "is-number": version } }),
  });
  expect(
    await tenant.api("POST /functions", { name: "built", language: "nodejs", files: files("7.0.0") }),
  ).toMatchObject({ body: { status: "building" } });
  expect(await tenant.settled("built", PATIENCE_MS)).toMatchObject({
    status: "ready",
    code: files("")["index.js"],
  });
  await tenant.api("PUT /functions/built/code", { files: files("999.0.0") });
  expect(await tenant.settled("built", PATIENCE_MS)).toMatchObject({
    status: "failed",
    buildError: expect.stringContaining("is-number"),
  });
  expect(await tenant.text("/built")).toBe("true");
  await tenant.api("DELETE /functions/built");
});

for (const [name, example] of Object.entries(examples)) {
  slowly(`the example ${name} applies, answers, imports and is destroyed`, async () => {
    const owner = example.sub ? await service.signUp(example.sub) : tenant;
    await scenario(owner, { example: name, ...example.scenario(owner) });
  });
}

slowly(
  "one apply deploys 20 functions within the default quota, while a second tenant signs up",
  async () => {
    const terraform = workspaceFor(tenant);
    terraform.write({
      "code/index.js": node(""),
      "main.tf": `resource "fission_simple_function" "it" {
      count    = 20
      name     = "f\${count.index}"
      runtime  = "nodejs"
      code_dir = "code"
      url      = "/f\${count.index}"
      env_vars = { A = count.index }
    }`,
    });
    const applying = terraform.apply();
    await eventually(
      async () => expect((await tenant.api("GET /httptriggers")).body).not.toEqual([]),
      PATIENCE_MS,
    );
    const second = await service.signUp();
    await second.deploy("f0", { "index.js": node("second") }, { env: { A: "" } });
    await applying;

    const numbers = Array.from({ length: 20 }, (_, index) => String(index));
    expect(await Promise.all(numbers.map((number) => tenant.text(`/f${number}`)))).toEqual(numbers);
    expect(await second.text("/f0")).toBe("second");
    await terraform.succeed("destroy", "-auto-approve");
  },
);

/** Calls from four loops until it is stopped, and then prints how many calls failed. */
function loadOn(path: string) {
  const statuses: number[] = [];
  const stop = keepCalling(async () => {
    const response = await tenant.call(path);
    statuses.push(response.status);
    return response;
  }, 4);
  return async () => {
    const answers = await stop();
    console.log(
      `${statuses.filter((status) => status !== 200).length} of ${statuses.length} requests failed.`,
    );
    return answers;
  };
}

slowly("three redeploys under load fail no request", async () => {
  await tenant.deploy("busy", { "index.js": node("0") }, { env: { A: "v" } });
  const stopCalling = loadOn("/busy");
  for (const version of ["1", "2", "3"]) {
    await tenant.deploy("busy", { "index.js": node(version) }, { env: { A: "v" } });
    expect(await tenant.text("/busy")).toBe(`v${version}`);
  }
  expect(await stopCalling()).toEqual(["200 v0", "200 v1", "200 v2", "200 v3"]);
});

slowly("with dynamic tenancy, a sign-up costs another tenant no request and no process", async () => {
  await tenant.deploy("steady", {
    "index.js": "const id = Math.random(); module.exports = () => String(id);",
  });
  const id = await tenant.text("/steady");
  const stopCalling = loadOn("/steady");
  await service.signUp(crypto.randomUUID());
  const answers = await stopCalling();
  if (await hasStaticTenancy()) console.log(answers);
  else expect(answers).toEqual([`200 ${id}`]);
  expect((await tenant.call("/steady")).status).toBe(200);
});
