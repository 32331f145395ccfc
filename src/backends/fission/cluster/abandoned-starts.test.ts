import { expect, mock, test } from "bun:test";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { PROBE_HEADER, SETTINGS_KEY } from "#languages/adapter.ts";
import { labels } from "#store/labels.ts";
import { silentLog } from "#support/log.ts";
import { eventually } from "#test/eventually.ts";
import { AbandonedStarts } from "./abandoned-starts.ts";
import { InternalRouter } from "./internal-router.ts";

const functions = {
  answered: { concurrency: 1 },
  scaling: { concurrency: 2 },
  plain: { concurrency: 1, isPlain: true },
  waiting: { concurrency: 1 },
};

const store = {
  async get(kind, key) {
    if (kind !== Functions) return { data: { [SETTINGS_KEY]: btoa('{"probeKey":"key"}') } };
    const { concurrency, isPlain } = functions[key.name];
    return {
      metadata: { ...key, labels: isPlain ? {} : { [labels.function]: key.name } },
      spec: { concurrency },
    };
  },
};

test("only a function of ours with one pod is probed, once for all the calls that still wait", async () => {
  const probed = [];
  async function call({ name }, { headers }) {
    probed.push([name, headers.get(PROBE_HEADER)]);
    return { response: new Response() };
  }
  const starts = new AbandonedStarts({ store, call, log: silentLog }, [50]);
  const [answered] = [...Object.keys(functions), "waiting"].map((name) =>
    starts.watch({ namespace: "n", name }),
  );
  answered[Symbol.dispose]();
  await eventually(() => expect(probed).toEqual([["waiting", "key"]]));
});

const target = { namespace: "n", name: "waiting" };

/** Each probe gets the next status. With none, it is never answered. */
function startsAnswering(...statuses: (number | undefined)[]) {
  const call = mock(() => {
    const status = statuses.shift();
    return status ? Promise.resolve({ response: new Response(null, { status }) }) : new Promise(() => {});
  });
  return { call, starts: new AbandonedStarts({ store, call, log: silentLog }, [20]) };
}

test("the calls of a revision share their probes, and go on when any is answered", async () => {
  const { starts, call } = startsAnswering(undefined, 200, 200);
  const revision = { timeoutMs: 600_000 };
  await Promise.all([starts.untilStarted(target, revision), starts.untilStarted(target, revision)]);
  await starts.untilStarted(target, revision);
  expect(call).toHaveBeenCalledTimes(2);
  await starts.untilStarted(target, { ...revision });
  expect(call).toHaveBeenCalledTimes(3);
});

test("a probe that fails lets its calls go on, and the next call sends another", async () => {
  const { starts, call } = startsAnswering(500, 200);
  const revision = { timeoutMs: 600_000 };
  for (let count = 0; count < 3; count++) await starts.untilStarted(target, revision);
  expect(call).toHaveBeenCalledTimes(2);
});

test("a call stops waiting for a start when its caller leaves, or at the function's timeout", async () => {
  const { starts } = startsAnswering();
  const leaving = new AbortController();
  const left = starts.untilStarted(target, { timeoutMs: 600_000 }, leaving.signal);
  expect(await starts.untilStarted(target, { timeoutMs: 1 })).toBeUndefined();
  leaving.abort("left");
  await expect(left).rejects.toBe("left");
});

test("during a rollout the router gets a probe before the first call, and otherwise does not", async () => {
  const seen = [];
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ headers }) => Response.json(seen.push(headers.has(PROBE_HEADER) ? "probe" : "call")),
  });
  const router = new InternalRouter({ publicUrl: server.url.origin, keepAlive: { store, log: silentLog } });
  for (const isRollingOut of [false, true]) {
    const adapter = { key: "key", timeoutMs: 600_000, isRollingOut };
    await router.call(target, { method: "GET", path: "/", headers: new Map(), adapter });
  }
  expect(seen).toEqual(["call", "probe", "call"]);
});
