import { expect, test } from "bun:test";
import type { LogLine } from "#history/history.ts";
import { silentLog } from "#support/log.ts";
import { PodLogs } from "./pod-logs.ts";

const fn = { namespace: "n", name: "f" };
const mark = (text: string) => `\x1e[v3/ab12${text}`;

/** One pod, whose log is served from its start each time, as it is within the second that was asked for. */
function podWith(containers: string[]) {
  const printed: string[] = [];
  const copied: LogLine[] = [];
  const pod = { metadata: { ...fn, uid: "u" }, spec: { containers: containers.map((name) => ({ name })) } };
  const stamped = (line: string, index: number) =>
    `2026-01-01T00:00:00.${String(index).padStart(9, "0")}Z ${line}\n`;
  const logs = new PodLogs({
    client: { fetch: async () => new Response(printed.map(stamped).join("")) },
    store: { list: async () => ({ items: [pod] }) } as never,
    append: (line) => copied.push(line),
    log: silentLog,
  });
  return async (...lines: string[]) => {
    printed.push(...lines);
    await Promise.all([logs.collect(fn), logs.collect(fn)]);
    expect(new Set(copied.map(({ dedupeKey }) => dedupeKey)).size).toBe(copied.length);
    return copied.splice(0).map(({ version, stream, requestId, line }) => [version, stream, requestId, line]);
  };
}

test("marks give lines their version, stream and call, and the driver's own lines are left out", async () => {
  const print = podWith(["function"]);
  expect(
    await print(
      mark("]"),
      "loading\r",
      mark(` err r1] ${mark(" out r2] text")}`),
      `child${mark(" out r1] ")}`,
      "\x1e[v9/other out r3] text",
      "\x1esless-result {}",
    ),
  ).toEqual([
    [3, "stdout", undefined, "loading\r"],
    [3, "stderr", "r1", mark(" out r2] text")],
    [3, "stdout", undefined, "child"],
    [3, "stdout", "r1", ""],
    [3, "stdout", undefined, "\x1e[v9/other out r3] text"],
  ]);
});

test("a call lasts from one read to the next, and a line has no id while the two streams name different calls", async () => {
  const print = podWith(["fetcher", "php"]);
  await print(mark(" out r1 begins]"), mark(" err r1 begins]"));
  const lines = await print(
    `open${mark(" out r1 ends]")}`,
    mark(" out r2 begins]"),
    "either",
    mark(" err r1 ends]"),
    "second",
    mark(" out r2 ends]"),
    "none",
  );
  expect(lines.map(([, , id, line]) => [id, line])).toEqual([
    ["r1", "open"],
    [undefined, "either"],
    ["r2", "second"],
    [undefined, "none"],
  ]);
});

const STOCK_LINES = [
  "",
  "> fission-nodejs-runtime@0.1.0 start",
  "> node server.js",
  "",
  '{"level":30,"time":1,"pid":18,"hostname":"p","msg":"Module loading mode: ESM"}',
  "Fission Node.js 22 runtime listening on port 8888",
  "user code loaded in 0sec 41.2ms (ESM mode)",
  '{"level":30,"time":1,"pid":18,"hostname":"p","method":"POST","url":"/v2/specialize","status":202,"duration":"50ms","userAgent":"Go","msg":"HTTP Request"}',
  "[2026-01-01 00:00:00,001] INFO in server: Starting bjoern based server",
  '2026-01-01 00:00:00,002 - INFO - specialize called with  filepath = "/userfunc/a"   handler = "a.b"',
  "2026/01/01 00:00:00 listening on 8888 ...",
  "2026/01/01 00:00:00 specializing ...",
  "2026/01/01 00:00:00 loading plugin from /userfunc/deployarchive",
  "2026/01/01 00:00:00 done",
  "2026-01-01 00:00:00 +0000 Thin web server (v1.8.2 codename Ruby Razor)",
  "I, [2026-01-01T00:00:00.000001 #1]  INFO -- : User code loaded in 3.1ms",
  '10.0.0.1 - - [01/Jan/2026:00:00:00 +0000] "GET /?a=1 HTTP/1.1" 200 - 0.0004',
];

test("a function on Fission has none of the stock servers' lines, and all of its own", async () => {
  const own = ["2026/01/01 00:00:01 done", "", '{"level":30,"msg":"HTTP Request"}'];
  const lines = await podWith(["fetcher", "env"])(...STOCK_LINES, ...own, mark(` out r1] ${STOCK_LINES[5]}`));
  expect(lines.map((line) => line[3])).toEqual([...own, STOCK_LINES[5]]);
  expect(await podWith(["function"])(...STOCK_LINES)).toHaveLength(STOCK_LINES.length);
});

test("a pod on a lost node is not asked, and one that has stopped answering is asked once", async () => {
  const asked: string[] = [];
  const lost = [
    { type: "ContainersReady", status: "True" },
    { type: "Ready", status: "False" },
  ];
  const items = Object.entries({ lost, silent: [] }).map(([name, conditions]) => ({
    ...{ metadata: { ...fn, name }, spec: { containers: [] }, status: { conditions } },
  }));
  async function fetch({ path }) {
    asked.push(path);
    throw new DOMException("The operation timed out.", "TimeoutError");
  }
  const logs = new PodLogs({
    client: { fetch },
    store: { list: async () => ({ items }) } as never,
    append() {},
    log: silentLog,
  });
  await Promise.all([logs.collect(fn), logs.collect(fn), logs.collect(fn)]);
  expect(asked).toEqual(["/api/v1/namespaces/n/pods/silent/log"]);
});
