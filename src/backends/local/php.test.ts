import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { basename, join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { cookiesOf, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { startBench, withVariables } from "./engine.suite.ts";

/** Composer installs this from a folder, with Packagist turned off. */
const WITH_DEPENDENCY = {
  "composer.json": JSON.stringify({
    require: { "acme/shout": "*" },
    repositories: [{ type: "path", url: "shout" }, { "packagist.org": false }],
  }),
  "shout/composer.json": '{"name":"acme/shout","version":"1.0.0","autoload":{"psr-4":{"Acme\\\\":""}}}',
  "shout/Shout.php":
    "<?php namespace Acme; class Shout { static function of($s) { return strtoupper($s); } }",
};

const replyOf = async (response: Response) => [response.status, await response.text()];

describeWith(["php", "composer"], "PHP", () => {
  const server = sharedServer();
  const deploy = async (tree, settings = {}) => {
    const tenant = await server.tenant();
    await tenant.deploy("hello", tree, { runtime: "php", ...settings });
    return tenant;
  };

  test("a function has its variables and its packages, and answers in every form", async () => {
    const main = `<?php namespace App;
      define("AT_LOAD", getenv("GREETING") . \\Acme\\Shout::of(" you"));
      function handler(array $context) {
        ["request" => $request, "response" => $response] = $context;
        static $calls = 0;
        $response->getBody()->write("written");
        return match ($request->getQueryParams()["as"] ?? "") {
          "" => AT_LOAD . " " . ++$calls,
          "nothing" => null,
          "json" => $request->getParsedBody(),
          "envelope" => ["status" => 201, "body" => "made", "headers" => ["Set-Cookie" => ["a=1", "b=2"]]],
          "psr" => $response->withStatus(418),
        };
      }`;
    const tenant = await deploy({ ...WITH_DEPENDENCY, "main.php": main }, { env: { GREETING: "héllo" } });
    const as = (form: string, init?: RequestInit) => tenant.call(`/hello?as=${form}`, init);

    expect(await replyOf(await as("unknown"))).toEqual([500, "Internal Server Error"]);
    expect(await tenant.text("/hello", { headers: { "x-sless-probe": "no" } })).toBe("héllo YOU 1");
    expect(await replyOf(await as("nothing"))).toEqual([200, "written"]);
    expect(await replyOf(await as("psr"))).toEqual([418, "written"]);
    const made = await as("envelope");
    expect([...(await replyOf(made)), cookiesOf(made.headers)]).toEqual([201, "made", ["a=1", "b=2"]]);
    const body = new FormData();
    body.set("list[]", "é");
    expect(await (await as("json", { method: "POST", body })).json()).toEqual({ list: ["é"] });
  });

  test("a script runs for calls alone, and may declare functions and exit", async () => {
    const tenant = await deploy({
      "index.php": `<p><?php
        function count_run() { file_put_contents(sys_get_temp_dir() . "/runs", "x", FILE_APPEND); }
        count_run();
        if (isset($_GET["fail"])) throw new Exception("private");
        echo $request->getMethod(), filesize(sys_get_temp_dir() . "/runs"), $undefined;
        exit("</p>");`,
    });
    expect(await tenant.text("/hello")).toBe("<p>GET1</p>");
    expect(await replyOf(await tenant.call("/hello?fail"))).toEqual([500, "Internal Server Error"]);
    expect(await tenant.text("/hello")).toBe("<p>GET3</p>");
  });

  test("a function runs in its own folder, where it can also write", async () => {
    const tenant = await deploy({
      "data/word.txt": "bird",
      "data/large.bin": "x".repeat(11 * 2 ** 20),
      "name.php": '<?php return "top";',
      "lib/name.php": '<?php return "beside";',
      "lib/load.php": '<?php require_once "./main.php"; define("NAME", require "name.php");',
      "main.php": `<?php require "lib/load.php";
        define("WORD", file_get_contents("data/word.txt"));
        function handler() {
          file_put_contents("data/word.txt", "s", FILE_APPEND);
          return [WORD, file_get_contents("data/word.txt"), filesize("data/large.bin") >> 20, NAME];
        }`,
    });
    expect(await (await tenant.call("/hello")).json()).toEqual(["bird", "birds", 11, "beside"]);
  });

  test("a body arrives whole, and one that Fission's server dropped is refused with the limit", async () => {
    const tenant = await deploy({
      "main.php": `<?php function handler($context) {
        ["request" => $request, "response" => $response] = $context;
        if (!$request->hasHeader("x-drop")) return (string) strlen((string) $request->getBody());
        $dropped = $request->withoutHeader("x-drop")->withBody($response->getBody());
        sless_handler(["request" => $dropped] + $context);
      }`,
    });
    const post = async (body: BodyInit, headers = {}) =>
      replyOf(await tenant.call("/hello", { method: "POST", body, headers }));
    const large = "x".repeat(65_537);

    expect(await post(large)).toEqual([200, "65537"]);
    expect(await post(new ReadableStream({ pull: (stream) => stream.close() }))).toEqual([200, "0"]);
    expect(await post(large, { "x-drop": "1" })).toEqual([
      413,
      "The request body is limited to 65536 bytes.",
    ]);
  });

  test.each([
    ["a script's syntax error", "<?php\n\necho = 1;", undefined, "app.php, line 3: syntax error"],
    [
      "a fatal compile error",
      "<?php function a() {}\nfunction a() {}",
      "a",
      "app.php, line 2: Cannot redeclare",
    ],
    [
      "a missing class",
      "<?php function a() {}\nnew No\\Such;",
      "a",
      /app.php, line 2: Class .*composer.json/,
    ],
    ["a wrong function", "<?php function a() {}", "b", 'no function named "b". It defines: a.'],
    ["a wrong file", "<?php", "gone.php::a", '"gone.php::a" matches no file'],
  ])("%s fails the deploy", async (_, code, entrypoint, message) => {
    await expect(deploy({ "app.php": code }, { entrypoint })).rejects.toThrow(message);
  });

  test("a plain Package follows Fission's rules, with its output logged and its failures explained", async () => {
    const printed: string[] = [];
    await using bench = await startBench({ onOutput: (_, __, line) => printed.push(line) });
    await bench.environment("php", "php");
    const code = `<?php function run($context) {
      echo "called\\n";
      $context["logger"]->info("logged");
      $body = $context["request"]->getBody()->getContents();
      if ($body === "throw") throw new Exception("boom");
      $context["response"]->getBody()->write($body);
      return $context["response"]->withStatus(201);
    }`;
    await bench.deploy("plain", { "a.php": code }, { in: "php", entrypoint: "a.php::run" });
    const post = (text: string) => bench.call("plain", { method: "POST", body: Buffer.from(text) });

    const large = "é".repeat(500_000);
    expect(await post(large)).toMatchObject({ status: 200, text: large });
    expect((await post("throw")).failure).toMatch(/a\.php, line 5: boom/);
    expect((await bench.call("plain", { path: "/other" })).status).toBe(404);
    await eventually(() => expect(printed.join("\n")).toMatch(/called\n.*Function\.INFO: logged/));

    await bench.deploy("script", "<?= $request->getMethod();", { in: "php", entrypoint: "any.php" });
    expect(await bench.text("script")).toBe("GET");
    await bench.deploy("unnamed", "<?= 1;", { in: "php" });
    expect((await bench.call("unnamed")).failure).toContain("main.php::handler");
  });

  test("with no system package of PSR-7, as on macOS, the one that Composer installed globally serves", async () => {
    const home = scratchDirectory({ "settings/path.ini": "include_path=." });
    using _ = withVariables({ PHP_INI_SCAN_DIR: `:${home}/settings`, COMPOSER_HOME: home });
    await using bare = await startBench();
    expect((await bare.engine.languageStatus("php")).reason).toContain("Nyholm's PSR-7 library");

    // These are the packages' own classes, without the autoloaders that Debian adds.
    const install = (name: string, from: string, pattern: RegExp) =>
      cpSync(join("/usr/share/php", from), join(home, "vendor", name, "src"), {
        recursive: true,
        filter: (path) => !path.endsWith(".php") || pattern.test(basename(path)),
      });
    install("nyholm/psr7", "Nyholm/Psr7", /^[A-Z]/);
    install("psr/http-message", "Psr/Http/Message", /(?<!Factory)Interface/);
    install("psr/http-factory", "Psr/Http/Message", /FactoryInterface/);
    await using bench = await startBench();
    await bench.environment("php", "php");
    const code = "<?= (new ReflectionClass($request))->getFileName();";
    await bench.deploy("script", code, { in: "php", entrypoint: "any.php" });
    expect(await bench.text("script")).toMatch(/^(?!\/usr\/share).*\/Nyholm\/Psr7\/ServerRequest.php$/);
  });

  test("without PHP, the advice is how to install it", async () => {
    await using bench = await startBench();
    using _ = withVariables({ PATH: "/nowhere" });
    await bench.environment("php", "php");
    await bench.deploy("plain", "<?= 1;", { in: "php", entrypoint: "a.php" });
    expect((await bench.engine.languageStatus("php")).reason).toContain("apt-get install php-cli");
    expect((await bench.call("plain")).failure).toContain("apt-get install php-cli");
  });
});
