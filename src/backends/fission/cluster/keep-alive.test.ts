import { expect, test } from "bun:test";
import { Functions } from "#backends/fission/objects/kinds.ts";
import { PROBE_HEADER, SETTINGS_KEY } from "#languages/adapter.ts";
import { labels } from "#store/labels.ts";
import { silentLog } from "#support/log.ts";
import { eventually } from "#test/eventually.ts";
import { KeepAlive } from "./keep-alive.ts";

const key = { namespace: "n", name: "f" };
const fn = {
  metadata: { ...key, labels: { [labels.function]: "f" } },
  spec: { idletimeout: 5, secrets: [{ name: "v" }] },
};
const pods = [
  { metadata: {}, status: { podIP: "10.0.0.1" } },
  { metadata: { deletionTimestamp: "now" }, status: { podIP: "10.0.0.2" } },
];
const store = {
  get: async (kind) => (kind === Functions ? fn : { data: { [SETTINGS_KEY]: btoa('{"probeKey":"key"}') } }),
  list: async () => ({ items: pods }),
};

test.concurrent.each([
  [200, ["tap http://10.0.0.1:8888"]],
  [404, ["tap http://10.0.0.1:8888", "probe key"]],
])("with an executor that answers %d, an open stream causes %j until it ends", async (status, expected) => {
  const sent: string[] = [];
  const note = (text: string, init?: ResponseInit) => {
    sent.push(text);
    return new Response("", init);
  };
  const keepAlive = new KeepAlive({
    ...{ store, signal: new AbortController().signal, log: silentLog },
    executor: {
      fetch: async ({ body }) => note(`tap ${JSON.parse(body).map((tap) => tap.ServiceURL)}`, { status }),
    },
    call: async (_, { headers }) => ({ response: note(`probe ${headers.get(PROBE_HEADER)}`) }),
  });
  const [short, long] = [Promise.resolve(), Promise.withResolvers()];
  keepAlive.hold(key, short);
  keepAlive.hold(key, long.promise);
  await eventually(() => expect([...new Set(sent)]).toEqual(expected));
  long.resolve();
  const count = sent.length;
  await Bun.sleep(1500);
  expect(sent).toHaveLength(count);
});
