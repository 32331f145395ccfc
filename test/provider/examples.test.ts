import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { repositoryRoot } from "#test/files.ts";
import { type Scenario, scenario } from "#test/scenario.ts";
import { sharedServer, type Tenant } from "#test/server.ts";
import { Terraform, type TerraformTool, terraformTools } from "#test/terraform.ts";
import { describeWith } from "#test/tools.ts";

// At this level the log has what functions print.
const server = sharedServer({ SLESS_LOG_LEVEL: "debug" });

interface Example {
  tools: TerraformTool[];
  /** The tenant's subject, where that matters. */
  sub?: string;
  scenario(tenant: Tenant): Scenario;
}

const answers = (text: string) => async (terraform) => {
  const response = await fetch(terraform.output("url"));
  expect([response.status, await response.text()]).toEqual([200, text]);
};

async function loadTest(...args: string[]) {
  const child = Bun.spawn([join(repositoryRoot, "scripts/load_test.sh"), ...args], {
    env: { PATH: process.env.PATH },
    stderr: "pipe",
  });
  return { output: (await child.stdout.text()) + (await child.stderr.text()), status: await child.exited };
}

async function checkStressSuite(terraform: Terraform) {
  const { fast, cpu, json } = terraform.output("urls");
  expect(fast).toEndWith("/stress/fast");
  expect(await (await fetch(fast)).text()).toBe("ok");
  expect(await (await fetch(`${cpu}?n=100`)).json()).toEqual({ n: 100, primes: 25 });
  expect((await (await fetch(json)).json()).items).toHaveLength(500);
  for (const url of [`${cpu}?n=1000001`, `${cpu}?n=x`, `${json}?items=10001`]) {
    expect((await fetch(url)).status).toBe(400);
  }

  const { output, status } = await loadTest(fast, "20", "4");
  expect(output).toMatch(/Status 200: 20\nRequests\/s: [\d.]+\n(Latency \w+: [\d.]+ ms\n){4}Failed: 0\n$/);
  expect(status).toBe(0);
}

async function checkShop(tenant: Tenant) {
  const ask = async (path: string, init?: RequestInit) => {
    const response = await tenant.call(`/shop${path}`, init);
    return [response.status, await response.json()];
  };
  const buy = (quantity: number) =>
    ask("/checkout", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ sku: "mug", quantity, country: "de" }),
    });
  const mug = { sku: "mug", name: "Stoneware mug", price: 1400 };
  expect(await ask("/products?q=MUG")).toEqual([200, [mug]]);
  expect(await ask("/products/mug")).toEqual([200, { ...mug, available: true }]);
  expect(await ask("/shipping/DE")).toEqual([200, { country: "de", price: 490 }]);
  expect(await buy(4)).toEqual([422, { error: "quantity must be from 1 to 3." }]);

  const [status, { order, receipt }] = await buy(2);
  expect([status, order.total]).toEqual([201, 3290]);
  expect(await ask(`/orders/${receipt}`)).toEqual([200, order]);
  for (const path of ["/products/sofa", "/shipping/aq", `/orders/x${receipt}`]) {
    expect((await ask(path))[0]).toBe(404);
  }

  expect((await ask("/admin/stock"))[0]).toBe(401);
  expect(await ask("/admin/stock", { headers: tenant.authorization })).toEqual([
    200,
    { units: 55, value: 101_000 },
  ]);
  await eventually(() => expect(server.log).toContain("Reorder mug: 3 left"));
}

const examples: Record<string, Example> = {
  "hello-python": {
    tools: terraformTools,
    sub: "local",
    scenario: () => ({
      steps: [
        {
          async check(terraform) {
            await answers("Hello from Fission via Terraform!")(terraform);
            expect(await (await fetch(`${server.url}/hello`)).text()).toBe(
              "Hello from Fission via Terraform!",
            );
          },
        },
        { files: { "code/main.py": 'def handler():\n    return "edited"\n' }, check: answers("edited") },
      ],
    }),
  },
  "hello-node": {
    tools: terraformTools,
    scenario: () => ({
      steps: [
        { check: answers("Hello from Node!") },
        { files: { "code/index.js": 'export default () => "edited";\n' }, check: answers("edited") },
      ],
    }),
  },
  "stress-suite": { tools: ["terraform"], scenario: () => ({ steps: [{ check: checkStressSuite }] }) },
  "big-suite": {
    tools: ["terraform"],
    scenario: (tenant) => ({
      steps: [
        { files: { "terraform.tfvars": 'restock_schedule = "@every 2s"' }, check: () => checkShop(tenant) },
      ],
      notImported: ["secret_env_vars"],
    }),
  },
};

for (const tool of terraformTools) {
  describeWith([tool, "python3", "curl"], `the examples under ${tool}, installed by init`, () => {
    for (const [name, example] of Object.entries(examples).filter(([, { tools }]) => tools.includes(tool))) {
      test(name, async () => {
        const tenant = await server.tenant(example.sub);
        await scenario(tenant, { tool, example: name, ...example.scenario(tenant) });
      });
    }
  });
}

test("every folder under examples/ is applied above", () => {
  const entries = readdirSync(join(repositoryRoot, "examples"), { withFileTypes: true });
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  expect(folders.sort()).toEqual(Object.keys(examples).sort());
});

describeWith(["terraform"], "the examples' layout", () => {
  test("is Terraform's own", async () => {
    await new Terraform("terraform").succeed("fmt", "-check", "-recursive", join(repositoryRoot, "examples"));
  });
});

describeWith(["curl"], "the load script", () => {
  test("fails when requests do", async () => {
    const { output, status } = await loadTest(`${server.url}/nothing-here`, "3", "2");
    expect([status, output]).toEqual([1, expect.stringMatching(/Status 404: 3\n.*Failed: 3\n/s)]);
  });

  test("refuses bad arguments by name", async () => {
    for (const [complaint, ...args] of [
      ["Three arguments", server.url],
      ["URL must", "--help", "1", "1"],
      ["URL must", `${server.url}/"`, "1", "1"],
      ["REQUESTS must", server.url, "0", "1"],
      ["REQUESTS must", server.url, "1+1", "1"],
      ["CONCURRENCY must", server.url, "1", "301"],
    ]) {
      expect(await loadTest(...args)).toEqual({ status: 2, output: expect.stringContaining(complaint) });
    }
  });
});
