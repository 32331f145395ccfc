// Warm calls whose lines get their call's id, against the same function with SLESS_LOG_IDS=off.
import { Server } from "#test/server.ts";
import { type Figure, mediansOf, shown } from "./figures.ts";
import { requestsPerSecond } from "./load.ts";

const handlers = {
  "print nothing": 'module.exports = () => ({ status: 200, body: "Hello, world!" });',
  "print a line": 'module.exports = () => (console.log("Called"), { status: 200, body: "Hello, world!" });',
};

/** Two processes of the same code differ by several percent, so each side is measured on several. */
const PROCESSES = 5;

export async function* logIds(): AsyncGenerator<Figure> {
  await using server = await new Server({ SLESS_RATE_LIMIT: "0" }).start();
  for (const [work, code] of Object.entries(handlers)) {
    const tenant = await server.tenant();
    const loads = [];
    for (const setting of ["on", "off"]) {
      const urlOf = (index: number) => `${server.url}/fn/${tenant.namespace}/${setting}-${index % PROCESSES}`;
      for (let index = 0; index < PROCESSES; index++) {
        const settings = { env: { SLESS_LOG_IDS: setting }, idleTimeoutSec: 600 };
        await tenant.deploy(`${setting}-${index}`, { "index.js": code }, settings);
        await requestsPerSecond(urlOf(index), 2);
      }
      loads.push((round: number) => requestsPerSecond(urlOf(round), 1));
    }
    const [withIds, without] = await mediansOf(5 * PROCESSES, loads);
    yield {
      work: `Warm calls that ${work}, with ids on lines against without`,
      detail: `${shown(withIds)} requests/s against ${shown(without)}`,
      value: withIds / without,
      unit: "×",
      goal: { atLeast: 0.95 },
    };
  }
}
