// What a private network adds to a call. Two servers run side by side, and differ only in that setting.
import { Server, type Tenant } from "#test/server.ts";
import { type Figure, mediansOf, medianTime, milliseconds, timed } from "./figures.ts";
import { HELLO } from "./gateway.ts";
import { expectText, REST_MS } from "./starts.ts";

const ROUNDS = 19;

async function withIdleFunctions(server: Server): Promise<Tenant> {
  await server.start();
  const tenant = await server.tenant();
  for (let round = 0; round < ROUNDS; round++)
    await tenant.deploy(`f${round}`, { ...HELLO, round: String(round) });
  // No function has a process after a restart, as after its idle timeout.
  await server.stop();
  await server.start();
  return tenant;
}

export async function* privateNetwork(): AsyncGenerator<Figure> {
  await using onHost = new Server({ SLESS_FUNCTION_NETWORK: "host" });
  await using onPrivate = new Server({ SLESS_FUNCTION_NETWORK: "private" });
  const tenants = await Promise.all([onHost, onPrivate].map(withIdleFunctions));
  const call = (tenant: Tenant, round: number) => () => expectText(tenant, `/f${round}`, "Hello, world!");

  const first = (tenant: Tenant) => async (round: number) => {
    await Bun.sleep(REST_MS);
    return timed(call(tenant, round));
  };
  const warm = (tenant: Tenant) => () => medianTime(50, call(tenant, 0));
  for (const [work, measure] of Object.entries({ "First call": first, "Warm call": warm })) {
    const [host, own] = await mediansOf(ROUNDS, tenants.map(measure));
    yield {
      work: `${work} in a private network, against the machine's`,
      detail: `${milliseconds(own)} against ${milliseconds(host)}`,
      value: own / host,
      unit: "×",
      goal: { atMost: 1.2 },
    };
  }
}
