import { test } from "bun:test";
import { HttpTriggers } from "#backends/fission/objects/kinds.ts";
import { eventually } from "#test/eventually.ts";
import { sharedServer } from "#test/server.ts";
import { handling, V1 } from "#test/v1.ts";
import { look } from "/tmp/s/look.ts";
import { linkFor, sharedBrowser } from "./browser.ts";

const server = sharedServer({ MAX_FUNCTIONS_PER_USER: "250" });
const open = sharedBrowser();
const N = "payments-reconciliation-worker-for-european-orders";
const src = (n) =>
  Array.from({ length: 30 }, (_, i) =>
    i === 4
      ? `const LIMIT = ${n * 10}; // a rather long comment that goes on and on so that the line has to wrap somewhere in the column`
      : i === 22 && n > 1
        ? `function extra() {\n  return "привет";\n}`
        : `const v${i} = ${i};`,
  ).join("\n") +
  `\nmodule.exports = ({request}) => { if (request.query.fail) throw new Error("no database"); return "${n}"; };\n`;
test("look", async () => {
  const tenant = await server.tenant("anna.karenina@example.com");
  const v1 = await V1.of(tenant);
  const vendored = Object.fromEntries(
    Array.from({ length: 8 }, (_, n) => [`vendor/some-package/lib/deep/folder/file-${n}.js`, `// ${n}\n`]),
  );
  await tenant.deploy(
    N,
    { "index.js": src(1), "old.txt": "bye\n" },
    {
      memoryMb: 128,
      env: { MODE: "slow", URL: "https://example.com/" + "x".repeat(120) },
      secretEnv: { API_KEY: "aaaa" },
      ttlSec: 86000,
    },
  );
  await tenant.deploy(
    N,
    { "index.js": src(2), "logo.png": "\0\0", ...vendored },
    { env: { MODE: "fast" }, secretEnv: { API_KEY: "bbbb" }, ttlSec: 86000, private: false },
  );
  await Promise.all([
    tenant.deploy(
      "hello",
      { "index.js": src(1) },
      { onFailure: N, canInvoke: [N], private: true, managedBy: "terraform" },
    ),
    v1.apply("/functions/off", { runtime: "nodejs", replicas: 0 }, handling("1")),
    v1.apply("/jobs/migrate", { runtime: "nodejs", run_id: 1 }, handling("1")),
    v1.send("POST /triggers", { name: "t", type: "queue", queue: "orders", function_ref: N }),
  ]);
  await tenant.store.create(HttpTriggers, {
    metadata: tenant.key("both"),
    spec: {
      relativeurl: "/both",
      methods: ["GET"],
      functionref: { type: "function-weights", name: "", functionweights: { [N]: 50, off: 50 } },
    },
  });
  for (let i = 0; i < 1; i++)
    await v1.send("POST /functions", { name: `${"w".repeat(46)}-${100 + i}`, runtime: "python" });
  const visits = [];
  for (const [l, locale] of [
    ["en", "en-GB"],
    ["ru", "ru-RU"],
  ])
    visits.push([l, await open(linkFor(server.url, tenant), { locale })]);
  const each = async (name, path, act?, forms?) => {
    for (const [l, v] of visits) {
      await v.page.goto(`${server.url}/console/#${path}`);
      await v.page.reload();
      await v.page.locator("tbody tr, .notice, .tabs").first().waitFor();
      await act?.(v.page);
      await v.page.waitForTimeout(900);
      await look(
        v,
        `v-${name}-${l}`,
        l === "en"
          ? [
              ["light", 1280],
              ["dark", 360],
            ]
          : [
              ["dark", 1280],
              ["light", forms ?? 360],
            ],
      );
    }
  };
  const action = (n) => (p) => p.locator(".page-head .actions > button").nth(n).click();
  await each("list", "/functions", undefined, 320);
  //, `/functions/${N}/versions`, (p) => p.locator(".hunk").first().waitFor());
  //, `/functions/${N}/versions`, action(0));
  await each("traffic", `/functions/${N}/versions`, (p) =>
    p.locator(".versions .section-head button").click(),
  );
  await each("diff", `/functions/${N}/versions?from=1&to=2&file=index`, async (p) => {
    await p.locator(".hunk").first().waitFor();
    await p.addStyleTag({ content: "" }).catch(() => {});
    await p.evaluate(
      "for (const e of document.querySelectorAll('.versions,.page-head')) e.style.display='none'",
    );
  });
  const [, v] = visits[1];
  await v.page.goto(`${server.url}/console/#/functions/hello`);
  await v.page.reload();
  await v.page.locator(".cm-content").click();
  await v.page.keyboard.insertText("// mine");
  await tenant.api("DELETE /functions/hello");
  await v.refresh();
  await v.sees("Эта функция удалена");
  await look(v, "v-gone-ru", [
    ["dark", 1280],
    ["light", 360],
  ]);
}, 580000);
