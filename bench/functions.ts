// Two servers side by side, each with one tenant: of 100 functions, and of 1,000.
import { Server, type Tenant } from "#test/server.ts";
import { type Figure, mediansOf, medianTime, milliseconds, timed } from "./figures.ts";
import { HELLO } from "./gateway.ts";
import { expectText, REST_MS, timeUpdate } from "./starts.ts";

async function populate(server: Server, count: number): Promise<Tenant> {
  const tenant = await server.tenant();
  // Without the check that it loads, no function gets a process.
  for (let index = 0; index < count; index++) await tenant.deploy(`f${index}`, HELLO, { verify: "never" });
  return tenant;
}

function timeRead(tenant: Tenant, path: string): Promise<number> {
  return medianTime(50, async () => {
    const response = await fetch(tenant.server.url + path, { headers: tenant.authorization });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${text}`);
  });
}

async function timeCreation(tenant: Tenant, name: string): Promise<number> {
  await Bun.sleep(REST_MS);
  return timed(async () => {
    await tenant.api("POST /functions", {
      name,
      language: "nodejs",
      code: `module.exports = () => "${name}";`,
    });
    await expectText(tenant, `/${name}`, name);
  });
}

export async function* functions(): AsyncGenerator<Figure> {
  const settings = { MAX_FUNCTIONS_PER_USER: "2000", SLESS_LOG_LEVEL: "warn" };
  await using small = await new Server(settings).start();
  await using large = await new Server(settings).start();
  const tenants = await Promise.all([populate(small, 100), populate(large, 1000)]);

  const works: [string, (tenant: Tenant, round: number) => Promise<number>][] = [
    ["Reading a function in the console API", (tenant) => timeRead(tenant, "/console/api/functions/f50")],
    [
      "Reading a function in /v1",
      (tenant) => timeRead(tenant, `/v1/namespaces/${tenant.namespace}/functions/f50`),
    ],
    ["Updating a function", (tenant, round) => timeUpdate(tenant, "f1", round)],
    ["Creating a function", (tenant, round) => timeCreation(tenant, `new${round}`)],
  ];
  for (const [work, measure] of works) {
    const [few, many] = await mediansOf(
      15,
      tenants.map((tenant) => (round) => measure(tenant, round)),
    );
    yield {
      work: `${work} among 1,000, against 100`,
      detail: `${milliseconds(many)} against ${milliseconds(few)}`,
      value: many / few,
      unit: "×",
      goal: { atMost: 1.3 },
    };
  }
}
