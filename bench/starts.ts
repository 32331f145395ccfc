// How long new code takes to answer, against starting Node at all.
import { Server, type Tenant } from "#test/server.ts";
import { type Figure, mediansOf, milliseconds, timed } from "./figures.ts";
import { HELLO } from "./gateway.ts";

const ROUNDS = 19;
/** Between measurements, for the warm pool to fill again. */
export const REST_MS = 500;

/** With an empty environment, which is its quickest. */
async function bareNode(): Promise<number> {
  await Bun.sleep(REST_MS);
  return timed(
    () =>
      Bun.spawn([process.env.npm_node_execpath ?? "node", "-e", "0"], { env: { PATH: process.env.PATH } })
        .exited,
  );
}

export async function expectText(tenant: Tenant, path: string, expected: string): Promise<void> {
  const text = await tenant.text(path);
  if (text !== expected) throw new Error(`${path} answered ${text}`);
}

/** From the request until the new code has answered a call. */
export async function timeUpdate(tenant: Tenant, name: string, round: number): Promise<number> {
  await Bun.sleep(REST_MS);
  return timed(async () => {
    await tenant.api(`PUT /functions/${name}/code`, { code: `module.exports = () => "version ${round}";` });
    await expectText(tenant, `/${name}`, `version ${round}`);
  });
}

export async function* starts(): AsyncGenerator<Figure> {
  await using server = await new Server().start();
  const tenant = await server.tenant();
  for (let round = 0; round < ROUNDS; round++)
    await tenant.deploy(`f${round}`, { ...HELLO, round: String(round) });
  // No function has a process after a restart, as after its idle timeout.
  await server.stop();
  await server.start();

  const firstCall = async (round: number): Promise<number> => {
    await Bun.sleep(REST_MS);
    return timed(() => expectText(tenant, `/f${round}`, "Hello, world!"));
  };
  const [node, cold, update] = await mediansOf(ROUNDS, [
    bareNode,
    firstCall,
    (round) => timeUpdate(tenant, `f${round}`, round),
  ]);
  const against = (work: string, time: number, atMost: number): Figure => ({
    work: `${work}, against node -e 0`,
    detail: `${milliseconds(time)} against ${milliseconds(node)}`,
    value: time / node,
    unit: "×",
    goal: { atMost },
  });
  yield against("First call of an idle function", cold, 0.4);
  yield against("Code update until the new code answers", update, 4);
}
