// A search of a tenant's full history of logs, against reading the latest page, both through the API.
import { join } from "node:path";
import { History } from "#history/history.ts";
import { MB } from "#support/bodies.ts";
import { options } from "#test/history.ts";
import { Postgres } from "#test/postgres.ts";
import { Server, type Tenant } from "#test/server.ts";
import { type Figure, mediansOf, milliseconds, shown, timed } from "./figures.ts";
import { HELLO } from "./gateway.ts";

const CAP = 50 * MB;
/** More than the cap holds. */
const REQUESTS = 90_000;

/** One line of JSON and one of text, with the ids and numbers that make each line unlike the others. */
function linesOf(index: number): string[] {
  const [order, user] = [(index * 7919) % 1_000_000, crypto.randomUUID().slice(0, 8)];
  const fields = { level: 30, time: Date.now(), path: `/orders/${order}`, status: 200, ms: index % 97, user };
  return [
    `Loading order ${order} for ${user} from the ${index % 700 ? "primary" : "fallback"} database`,
    JSON.stringify({ ...fields, msg: "request completed" }),
  ];
}

const SEARCHES = [
  { what: "an absent word", query: "q=timeout" },
  { what: "a rare word", query: "q=fallback", finds: 100 },
  { what: "an absent number", query: "q=4815162342" },
  { what: "an absent status", query: `q=${encodeURIComponent('"status":500')}` },
  { what: "an absent request", query: `request_id=${crypto.randomUUID()}` },
  { what: "an absent level", query: "level=error" },
  { what: "an absent phrase of common words", query: "q=completed+request" },
  // Nothing rules a block out but its whole text.
  { what: "absent punctuation", query: "q=%3D%3E", hasGoal: false },
];

async function fill(location: string, namespace: string): Promise<string> {
  const history = await History.open(location, { ...options, maxBytesPerTenant: CAP });
  const spent = { writing: 0, indexing: 0 };
  for (let start = 0; start < REQUESTS; start += 2500) {
    for (let index = start; index < start + 2500; index++) {
      const request = { namespace, function: "hello", requestId: crypto.randomUUID(), version: 1 };
      for (const line of linesOf(index))
        history.append({ ...request, time: Date.now(), stream: "stdout", line });
    }
    spent.writing += await timed(() => history.flush());
    spent.indexing += await timed(() => history.indexLogs());
  }
  await history.prune();
  await history.close();
  const perLine = (ms: number): string => `${shown((ms * 1000) / (2 * REQUESTS))} µs`;
  return `a line took ${perLine(spent.writing)} to write, and ${perLine(spent.indexing)} to index`;
}

function reading(tenant: Tenant, query: string, count: number): () => Promise<number> {
  return () =>
    timed(async () => {
      const { body } = await tenant.api(`GET /functions/hello/logs?${query}`);
      if (body.items?.length !== count) throw new Error(`${query} gave ${body.error ?? body.items.length}.`);
    });
}

async function* searches(database: string, url?: string): AsyncGenerator<Figure> {
  await using server = await new Server({ SLESS_DATABASE_URL: url }).start();
  const tenant = await server.tenant();
  await tenant.deploy("hello", HELLO);
  const costs = await fill(url ?? join(server.dataDirectory, "history.db"), tenant.namespace);
  const queries = SEARCHES.map(({ query, finds = 0 }) => reading(tenant, query, finds));
  const pages = async (): Promise<number> => (await mediansOf(5, [reading(tenant, "", 100)]))[0];
  await mediansOf(20, [pages, ...queries]);
  const [page, ...times] = await mediansOf(41, [pages, ...queries]);
  for (const [index, { what, hasGoal = true }] of SEARCHES.entries())
    yield {
      work: `A search of 50 MB of logs on ${database} for ${what}, against a page of 100 lines`,
      detail: `${milliseconds(times[index])} against ${milliseconds(page)}${index === 0 ? `; ${costs}` : ""}`,
      value: times[index] / page,
      unit: "×",
      goal: hasGoal ? { atMost: 10 } : undefined,
    };
}

export async function* logs(): AsyncGenerator<Figure> {
  yield* searches("SQLite");
  const postgres = await Postgres.start();
  try {
    yield* searches("PostgreSQL", await postgres.createDatabase());
  } finally {
    await postgres.stop();
  }
}
