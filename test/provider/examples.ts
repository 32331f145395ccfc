// What each folder under examples/ must do, on one machine and on real Fission.
import { expect } from "bun:test";
import { createHmac } from "node:crypto";
import { join } from "node:path";
import { FIRST_TENANT } from "#app/data-directory.ts";
import { eventually } from "#test/eventually.ts";
import { repositoryRoot } from "#test/files.ts";
import type { Scenario } from "#test/scenario.ts";
import { cookiesOf, type Tenant } from "#test/server.ts";
import { type Terraform, type TerraformTool, terraformTools } from "#test/terraform.ts";
import type { Tool } from "#test/tools.ts";
import { vendoredGems } from "./vendored-gems.ts";

interface Example {
  tools: TerraformTool[];
  /** The programs that its language needs. */
  needs?: Tool[];
  /** The tenant's subject, where that matters. */
  sub?: string;
  scenario(tenant: Tenant): Scenario;
}

const answers = (text: string) => async (terraform) => {
  const response = await fetch(terraform.output("url"));
  expect([response.status, await response.text()]).toEqual([200, text]);
};

export async function loadTest(...args: string[]) {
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
  await eventually(async () => {
    const { body } = await tenant.api("GET /functions/shop-restock/logs");
    expect(JSON.stringify(body)).toContain("Reorder mug: 3 left");
  });
}

async function checkWebhook(terraform: Terraform) {
  const body = '{\n "action": "opened", "id": 9007199254740993 }';
  const deliver = async (secret: string) => {
    const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
    const headers = {
      "content-type": "application/json",
      "x-github-event": "issues",
      "x-hub-signature-256": signature,
    };
    const response = await fetch(`${terraform.output("url")}/github`, { method: "POST", headers, body });
    return [response.status, await response.json()];
  };
  expect(await deliver("shared")).toEqual([202, { event: "issues", action: "opened" }]);
  expect(await deliver("guessed")).toEqual([401, { error: "The signature does not match." }]);
}

async function checkRates(terraform: Terraform) {
  const convert = (currency: string, money: object) =>
    fetch(`${terraform.output("url")}/convert/${currency}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(money),
    });
  const money = { amount: 10, currency: "EUR" };
  expect(await (await convert("USD", money)).json()).toEqual({ amount: 11, currency: "USD" });
  expect([(await convert("XXX", money)).status, (await convert("USD", {})).status]).toEqual([404, 422]);
}

async function checkLambda(terraform: Terraform) {
  const response = await fetch(`${terraform.output("url")}/any/path?name=Ada`);
  expect(await response.json()).toEqual({
    greeting: "Hello, Ada!",
    path: "/any/path",
    from: "lambda-handler",
  });
  expect(cookiesOf(response.headers)).toEqual(["name=Ada"]);
  expect((await fetch(terraform.output("url"))).status).toBe(400);
}

const greets = (language: string) => async (terraform: Terraform) => {
  const url = terraform.output("url");
  expect(await (await fetch(`${url}/hello/Ren%C3%A9`)).text()).toBe(`Hello, René, from ${language}!`);
  expect((await fetch(`${url}/other`, { method: "DELETE" })).status).toBe(404);
};

export const examples: Record<string, Example> = {
  "hello-python": {
    tools: terraformTools,
    sub: FIRST_TENANT,
    scenario: ({ server }) => ({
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
  "hono-webhook": {
    tools: ["terraform"],
    scenario: () => ({
      steps: [{ files: { "terraform.tfvars": 'webhook_secret = "shared"' }, check: checkWebhook }],
      notImported: ["secret_env_vars"],
    }),
  },
  "fastapi-app": { tools: ["terraform"], scenario: () => ({ steps: [{ check: checkRates }] }) },
  "go-server": {
    tools: ["terraform"],
    needs: ["go", "cc"],
    scenario: () => ({ steps: [{ check: greets("Go") }] }),
  },
  "php-server": {
    tools: ["terraform"],
    needs: ["php"],
    scenario: () => ({ steps: [{ check: greets("PHP") }] }),
  },
  "ruby-server": {
    tools: ["terraform"],
    needs: ["bundle", "puma"],
    scenario: () => ({ steps: [{ files: vendoredGems("code", ["puma", "rack"]), check: greets("Ruby") }] }),
  },
  "lambda-handler": { tools: terraformTools, scenario: () => ({ steps: [{ check: checkLambda }] }) },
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
