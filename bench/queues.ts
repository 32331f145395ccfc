// The embedded broker against RabbitMQ with confirms, through the port and as async calls.
import { join } from "node:path";
import type { Broker } from "#queue/broker.ts";
import { RabbitMqBroker } from "#queue/rabbitmq/broker.ts";
import { SqliteBroker } from "#queue/sqlite/broker.ts";
import { silentLog } from "#support/log.ts";
import { scratchDirectory } from "#test/files.ts";
import { RabbitMq } from "#test/rabbitmq.ts";
import { Server, type Tenant } from "#test/server.ts";
import { type Figure, mediansOf, shown, timed } from "./figures.ts";
import { HELLO } from "./gateway.ts";

const ROUNDS = 5;
const MESSAGES = 5000;
const CALLS = 2000;
const SENDERS = 20;
const BODY = Buffer.alloc(1024, "x");

const rateOf = async (count: number, work: () => Promise<unknown>) => (count * 1000) / (await timed(work));

function sendAll(count: number, senders: number, send: () => Promise<unknown>) {
  const lane = async () => {
    for (let sent = 0; sent < count / senders; sent++) await send();
  };
  return Promise.all(Array.from({ length: senders }, lane));
}

async function accepting(broker: Broker, name: string, senders: number, count: number): Promise<number> {
  const key = { namespace: "bench", name };
  await broker.declare(key);
  const add = () => broker.add(key, { id: crypto.randomUUID(), body: BODY, failures: 0 });
  return rateOf(count, () => sendAll(count, senders, add));
}

function delivering(broker: Broker, name: string): Promise<number> {
  const stopping = new AbortController();
  let left = MESSAGES;
  const handle = async () => {
    if (--left === 0) stopping.abort();
    return "done" as const;
  };
  const reader = { signal: stopping.signal, prefetch: 10, onStart() {}, onLoss() {}, handle };
  return rateOf(MESSAGES, () => broker.read({ namespace: "bench", name }, reader));
}

/** From the first request until the last call has succeeded. */
function calling(tenant: Tenant): Promise<number> {
  return rateOf(CALLS, async () => {
    let last = "";
    await sendAll(CALLS, SENDERS, async () => {
      const response = await tenant.call("/hello", { method: "POST", body: BODY });
      if (response.status !== 202) throw new Error(await response.text());
      last = (await response.json()).id;
    });
    while ((await tenant.api(`GET /async/${last}`)).body.state !== "succeeded") await Bun.sleep(10);
  });
}

export async function* queues(): AsyncGenerator<Figure> {
  await using cleanUp = new AsyncDisposableStack();
  const rabbitMq = cleanUp.adopt(new RabbitMq(), (it) => it.stop());
  await rabbitMq.start();
  const background = {
    signal: cleanUp.adopt(new AbortController(), (it) => it.abort()).signal,
    log: silentLog,
  };
  const brokers = [
    new SqliteBroker({ ...background, path: join(scratchDirectory(), "queues.db") }),
    new RabbitMqBroker({ ...background, url: rabbitMq.url }),
  ];
  const tenants = await Array.fromAsync([undefined, rabbitMq.url], async (SLESS_RABBITMQ_URL) => {
    const server = cleanUp.use(new Server({ SLESS_RABBITMQ_URL, SLESS_RATE_LIMIT: "0" }));
    const tenant = await (await server.start()).tenant();
    await tenant.deploy("hello", HELLO, { async: true });
    return tenant;
  });

  const measures: Record<string, (index: number, round: number) => Promise<number>> = {
    "Messages accepted from one sender": (index) => accepting(brokers[index], "single", 1, MESSAGES / 10),
    [`Messages accepted from ${SENDERS} senders`]: (index, round) =>
      accepting(brokers[index], `q${round}`, SENDERS, MESSAGES),
    "Messages delivered": (index, round) => delivering(brokers[index], `q${round}`),
    "Async calls accepted and made": (index) => calling(tenants[index]),
  };
  for (const [work, measure] of Object.entries(measures)) {
    const [embedded, other] = await mediansOf(
      ROUNDS,
      [0, 1].map((index) => (round) => measure(index, round)),
    );
    yield {
      work: `${work}, embedded against RabbitMQ`,
      detail: `${shown(embedded)} a second against ${shown(other)}`,
      value: embedded / other,
      unit: "×",
      goal: { atLeast: 1 },
    };
  }
}
