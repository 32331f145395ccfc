import { beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { History } from "#history/history.ts";
import { eventually } from "#test/eventually.ts";
import { call, line, options } from "#test/history.ts";
import { runSless, sharedServer, spawnSless, type Tenant } from "#test/server.ts";
import { V1 } from "#test/v1.ts";

const server = sharedServer();
let tenant: Tenant;

/** An hour ago, in whole seconds. */
const start = Math.floor(Date.now() / 1000) * 1000 - 3_600_000;
const at = (ms: number) => new Date(start + ms).toISOString();
const logs = (...args: string[]) => runSless(["logs", ...args], tenant.variables);

/** Writes as another replica would, so that the times are known. */
async function write(name: string, calls: object[], lines: [ms: number, text: string, fields?: object][]) {
  const history = await History.open(join(server.dataDirectory, "history.db"), options);
  const own = { namespace: tenant.namespace, function: name, requestId: "m", version: 1 };
  for (const [ms, text, fields] of lines) history.append(line(text, { ...own, time: start + ms, ...fields }));
  for (const fields of calls)
    history.record(call({ ...own, trigger: "async", method: "POST", durationMs: 20, ...fields }));
  await history.close();
}

beforeAll(async () => {
  tenant = await server.tenant();
  const code = `module.exports = ({ request }) => {
    console.log("\\x1b[31mОплата\\x1b[0m " + "x".repeat(3));
    return { status: Number(request.query.status ?? 200) };
  };`;
  await Promise.all(
    ["hook", "live"].map((name) =>
      tenant.deploy(name, { "index.js": code }, { route: { url: `/${name}/*`, methods: ["GET"] } }),
    ),
  );
  await write(
    "hook",
    [
      { time: start, attempt: 1, status: 500, error: "Error: no stock" },
      { time: start + 1000, attempt: 2, status: 500, error: "Error: no stock\nfor mugs" },
      { time: start + 3000, attempt: 3, version: 2 },
      { time: start + 1001, requestId: "other" },
    ],
    [
      [5, "try 1"],
      [1005, "try 2"],
      [1006, "a neighbour's", { requestId: "other" }],
      [1010, '{"level":"error","msg":"50% short"}'],
      [3005, "try 3", { version: 2 }],
      [5000, "after the answer", { version: 2 }],
    ],
  );
});

const SECOND = `${at(1000)} attempt 2, 500 in 20 ms, version 1, async POST /, request m
  error: Error: no stock
    for mugs
  ${at(1005)} try 2
  ${at(1010)} {"level":"error","msg":"50% short"}
`;

test("--request shows each attempt with its own lines", async () => {
  const [text, json, missing] = await Promise.all([
    logs("hook", "--request", "m"),
    logs("hook", "--request", "m", "--json", "--grep", "TRY"),
    logs("hook", "--request", "n"),
  ]);
  expect(text.stdout).toBe(`${at(0)} attempt 1, 500 in 20 ms, version 1, async POST /, request m
  error: Error: no stock
  ${at(5)} try 1

${SECOND}
${at(3000)} attempt 3, 200 in 20 ms, version 2, async POST /, request m
  ${at(3005)} try 3

Outside any call that has ended, request m
  ${at(5000)} after the answer
`);
  expect(Bun.JSONL.parse(json.stdout)).toMatchObject(
    [1, 2, 3].map((attempt) => ({ attempt, request_id: "m", lines: [{ line: `try ${attempt}` }] })),
  );
  expect(missing).toMatchObject({ status: 4, stderr: expect.stringContaining("request n") });
});

test("--failed goes from a failure to its cause and its lines", async () => {
  const [latest, none] = await Promise.all([
    logs("hook", "--failed", "-n", "1"),
    logs("hook", "--failed", "--since", "30m"),
  ]);
  expect(latest.stdout).toBe(SECOND);
  expect(none).toEqual({ status: 0, stdout: "", stderr: "No failed call was found.\n" });
});

test("lines print as released, and a search adds each one's request", async () => {
  const inTokyo = at(9 * 3_600_000 + 3000)
    .replace("T", " ")
    .slice(0, 19);
  const outputs = await Promise.all([
    logs("hook", "-n", "1"),
    logs("hook", "--grep", "0% S", "--level", "warn"),
    logs("hook", "--version", "2", "--since", "2h", "--until", at(5000)),
    runSless(["logs", "hook", "--since", inTokyo], { ...tenant.variables, TZ: "Asia/Tokyo" }),
  ]);
  expect(outputs.map(({ stdout }) => stdout)).toEqual([
    `${at(5000)} after the answer\n`,
    `${at(1010)} m {"level":"error","msg":"50% short"}\n`,
    `${at(3005)} try 3\n`,
    `${at(3005)} try 3\n${at(5000)} after the answer\n`,
  ]);
});

test("following prints each new failure, or attempt, once", async () => {
  await write("live", [{ time: start, attempt: 1, status: 500 }], [[5, "first"]]);
  const followers = [["--failed"], ["--request", "m"], ["--grep", "s"]].map((flags) => {
    const child = spawnSless(["logs", "live", "-f", ...flags], tenant.variables);
    const follower = { child, text: "" };
    void child.stdout.pipeTo(
      new WritableStream({
        write(chunk) {
          follower.text += Buffer.from(chunk);
        },
      }),
    );
    return follower;
  });
  const allSay = (word: string) =>
    eventually(() => expect(followers.filter(({ text }) => !text.includes(word))).toEqual([]), 60_000);
  try {
    await allSay("first");
    await write("live", [{ time: start + 1000, attempt: 2, status: 500 }], [[1005, "second"]]);
    await allSay("second");
    await eventually(() => expect(followers[1].text).toContain("attempt 2"));
  } finally {
    for (const { child } of followers) child.kill("SIGINT");
  }
  expect(await Promise.all(followers.map(({ child }) => child.exited))).toEqual([0, 0, 0]);
  expect(followers.map(({ text }) => text.match(/attempt \d|first|second/g).sort())).toEqual([
    ["attempt 1", "attempt 2", "first", "second"],
    ["attempt 1", "attempt 2", "first", "second"],
    ["first", "second"],
  ]);
});

test("a real call is found by its failure, with the caller's path, and its line without the colours", async () => {
  const { headers } = await tenant.call("/live/orders/7?status=503");
  await tenant.call("/live/fine");
  expect(
    (await tenant.api("GET /functions/live/invocations?failed=true&since=5m&version=1")).body.items,
  ).toMatchObject([
    { path: `/fn/${tenant.namespace}/live/orders/7`, request_id: headers.get("x-request-id"), attempt: null },
  ]);
  await eventually(async () =>
    expect((await tenant.api("GET /functions/live/logs?q=оплата x")).body.items).toMatchObject(
      Array(2).fill({ line: "Оплата xxx", level: null }),
    ),
  );
});

test("an async call keeps its id and its caller's path", async () => {
  await tenant.deploy("later", { "index.js": "module.exports = () => ({ status: 200 });" }, { async: true });
  const { id } = await (await tenant.call("/later?token=secret", { method: "POST" })).json();
  await eventually(async () =>
    expect((await tenant.api(`GET /functions/later/invocations?request_id=${id}`)).body.items).toMatchObject([
      { attempt: 1, path: `/fn/${tenant.namespace}/later` },
    ]),
  );
});

test("/v1 picks calls the same way", async () => {
  const v1 = await V1.of(tenant);
  const { body } = await v1.send("GET /functions/hook/invocations?request_id=m&failed=true");
  expect(body.items).toMatchObject([{ attempt: 2 }, { attempt: 1 }]);
});

test("a time may have an offset, and a bad filter is refused by name", async () => {
  const since = at(3 * 3_600_000 + 5000).replace("Z", "+03:00");
  expect((await tenant.api(`GET /functions/hook/logs?since=${since}`)).body.items).toHaveLength(1);
  for (const [query, complaint] of [
    ["logs?since=yesterday", "since: must be a time"],
    ["logs?until=2026-01-31T09:00:00", "until: must be a time with its zone"],
    ["logs?since=1m&until=1h", "since: must not be later"],
    ["logs?level=loud", "level:"],
    ["logs?request_id=", "request_id: must not be empty"],
    ["invocations?failed=maybe", "failed:"],
  ])
    expect(await tenant.api(`GET /functions/hook/${query}`)).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining(complaint) },
    });
  for (const flags of [
    ["--since", "2026-02-30"],
    ["--request", ""],
  ])
    expect(await logs("hook", ...flags)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(flags[0]),
    });
});

test("an earlier server, which would ignore a filter, is not believed", async () => {
  const items = [{ time: at(0), stream: "stdout", line: "anything" }];
  using earlier = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => Response.json({ items, newest: "MQ" }),
  });
  const environment = { ...tenant.variables, SLESS_ENDPOINT: earlier.url.origin };
  const [plain, search] = await Promise.all(
    [[], ["--grep", "x"]].map((flags) => runSless(["logs", "f", ...flags], environment)),
  );
  expect(plain.stdout).toBe(`${at(0)} anything\n`);
  expect(search).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("upgrade") });
});
