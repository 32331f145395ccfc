// Two servers side by side: one with 200 functions in 10 tenants, and one with 2,000 in 100.
import { readdirSync, readFileSync } from "node:fs";
import { Server, type Tenant } from "#test/server.ts";
import { type Figure, mediansOf, medianTime, milliseconds } from "./figures.ts";
import { HELLO } from "./gateway.ts";
import { expectText, timeUpdate } from "./starts.ts";

const FUNCTIONS_PER_TENANT = 20;
const IDLE_MS = 30_000;

async function populate(server: Server, count: number): Promise<Tenant[]> {
  const tenants = await Promise.all(Array.from({ length: count }, () => server.tenant()));
  for (const tenant of tenants) {
    // Without the check that it loads, no function gets a process.
    for (let index = 0; index < FUNCTIONS_PER_TENANT; index++)
      await tenant.deploy(`f${index}`, HELLO, { verify: "never" });
  }
  return tenants;
}

function childrenOf(pid: number): string[] {
  const threads = readdirSync(`/proc/${pid}/task`);
  return threads.flatMap((thread) =>
    readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").split(" ").filter(Boolean),
  );
}

function residentMb(pid: number): number {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}

export async function* scale(): AsyncGenerator<Figure> {
  const settings = { SLESS_RATE_LIMIT: "0", SLESS_LOG_LEVEL: "warn" };
  await using small = await new Server(settings).start();
  await using large = await new Server(settings).start();
  const tenants = (await Promise.all([populate(small, 10), populate(large, 100)])).map((all) => all[5]);

  await Bun.sleep(IDLE_MS);
  const [few, many] = [small, large].map(({ pid }) => childrenOf(pid).length);
  yield {
    work: "Memory with 2,000 idle functions",
    detail: `${IDLE_MS / 1000} s after deploying them; ${Math.round(residentMb(small.pid))} MB with 200. Child processes: ${many}, and ${few} with 200`,
    value: residentMb(large.pid),
    unit: " MB",
    goal: { atMost: 160 },
  };

  const works: [string, (tenant: Tenant, round: number) => Promise<number>][] = [
    ["Gateway latency", (tenant) => medianTime(500, () => expectText(tenant, "/f0", "Hello, world!"))],
    [
      "List page",
      (tenant) =>
        medianTime(30, () =>
          Promise.all(["/functions", "/activity", "/usage"].map((path) => tenant.api(`GET ${path}`))),
        ),
    ],
    ["Deploy", (tenant, round) => timeUpdate(tenant, "f1", round)],
  ];
  for (const [work, measure] of works) {
    const [before, after] = await mediansOf(
      15,
      tenants.map((tenant) => (round) => measure(tenant, round)),
    );
    yield {
      work: `${work} at 2,000 functions, against 200`,
      detail: `${milliseconds(after)} against ${milliseconds(before)}`,
      value: after / before,
      unit: "×",
      goal: { atMost: 1.3 },
    };
  }
}
