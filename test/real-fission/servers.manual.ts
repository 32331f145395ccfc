// Functions with a start_command on a cluster with Fission. docs/compatibility.md has the settings.
import { beforeAll, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { earlyAnswers } from "#test/early-answers.ts";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import { NODE_SERVER, PERL_SERVER, PYTHON_SERVER } from "../servers/code.ts";
import { checkCalls, checkCrash, deploy, ODD_TEXT } from "../servers/servers.suite.ts";
import { PATIENCE_MS, sharedService } from "./service.ts";

const service = sharedService();
let tenant: Tenant;
beforeAll(async () => {
  tenant = await service.signUp();
}, PATIENCE_MS);

test(
  "a server takes calls, outlives a red deploy and a crash, and can be always on",
  async () => {
    const url = `${service.url}/fn/${tenant.namespace}/web`;
    const settings = { language: "nodejs", start_command: "node server.js", secret_env: { ODD: ODD_TEXT } };
    expect(await deploy(tenant, "web", NODE_SERVER, settings)).toMatchObject({
      status: "ready",
      route: "/web/*",
    });
    await checkCalls(url);
    await eventually(async () => {
      const { body } = await tenant.api("GET /functions/web/logs");
      expect(body.items).toContainEqual(expect.objectContaining({ line: "served /write", version: 1 }));
    });

    const red = await deploy(tenant, "web", NODE_SERVER, { start_command: "echo oops; exit 4" });
    expect(red.error).toEndWith("exit code 4. Its last output:\noops");
    await checkCrash(url);

    expect(await deploy(tenant, "web", NODE_SERVER, { min_scale: 1 })).toMatchObject({ status: "ready" });
    await checkCalls(url);
    await tenant.api("DELETE /functions/web");
  },
  PATIENCE_MS,
);

test.each([
  ["http", "nodejs", "index.js"],
  ["wsgi", "python", "main.py"],
  ["asgi", "python", "main.py"],
])("a handler of the style %s may answer before it has read a large body", async (style, language, file) => {
  const settings = { language, handler_style: style };
  expect(await deploy(tenant, style, { [file]: earlyAnswers[style] }, settings)).toMatchObject({
    error: null,
  });
  const body = randomBytes(8_000_000);
  for (let call = 0; call < 5; call++) {
    const echo = await tenant.call(`/${style}/echo`, { method: "POST", body });
    expect(Bun.hash(await echo.bytes())).toBe(Bun.hash(body));
    expect(await tenant.text(`/${style}/ignore`, { method: "POST", body })).toBe("ignored");
  }
  // The router's own race is lost most often with a body that takes one write, and an answer that outgrows its buffer.
  for (let call = 0; call < 200; call++) {
    const echo = await tenant.call(`/${style}/echo`, { method: "POST", body: body.subarray(0, 8000) });
    expect(await echo.bytes()).toHaveLength(8000);
  }
  await tenant.api(`DELETE /functions/${style}`);
});

const RUBY_SERVER = `require "socket"
listener = TCPServer.new("127.0.0.1", ENV["PORT"])
loop { caller = listener.accept; caller.gets("\\r\\n\\r\\n"); caller.write("HTTP/1.0 200 OK\\r\\n\\r\\nfrom Ruby"); caller.close }`;

const GO_SERVER = await Bun.file(new URL("../../examples/go-server/code/main.go", import.meta.url)).text();

test.each([
  ["python", PYTHON_SERVER, { start_command: "python3 web.py" }, "/hello/Ada "],
  ["go", { "main.go": GO_SERVER }, { start_command: "./server" }, "Hello, Ada, from Go!"],
  [
    "php",
    { "index.php": '<?php readfile("built");' },
    { start_command: "php -S 127.0.0.1:$PORT", build_command: "printf 'from PHP' >built" },
    "from PHP",
  ],
  ["ruby", { "web.rb": RUBY_SERVER }, { start_command: "ruby web.rb" }, "from Ruby"],
  ["perl", PERL_SERVER, { start_command: "perl web.pl $PORT" }, "from Perl"],
])(
  "in %s",
  async (language, code, settings, answer) => {
    expect(await deploy(tenant, language, code, { language, ...settings })).toMatchObject({
      error: null,
      status: "ready",
    });
    expect(await tenant.text(`/${language}/hello/Ada`, { method: "POST" })).toBe(answer);
    await tenant.api(`DELETE /functions/${language}`);
  },
  PATIENCE_MS,
);
