import { expect, test } from "bun:test";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { PROBE_HEADER, SETTINGS_KEY } from "#languages/adapter.ts";
import { labels } from "#store/labels.ts";
import { silentLog } from "#support/log.ts";
import { eventually } from "#test/eventually.ts";
import { AbandonedStarts } from "./abandoned-starts.ts";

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

test("calls that wait for a start go on when any probe is answered, and one whose caller leaves does not", async () => {
  let probes = 0;
  const call = () => (++probes === 1 ? new Promise(() => {}) : Promise.resolve({ response: new Response() }));
  const starts = new AbandonedStarts({ store, call, log: silentLog }, [20]);
  const [target, revision] = [{ namespace: "n", name: "waiting" }, {}];
  await expect(starts.untilStarted(target, revision, AbortSignal.abort("left"))).rejects.toBe("left");
  await Promise.all([starts.untilStarted(target, revision), starts.untilStarted(target, revision)]);
  await starts.untilStarted(target, revision);
  expect(probes).toBe(2);
  await starts.untilStarted(target, {});
  expect(probes).toBe(3);
});
