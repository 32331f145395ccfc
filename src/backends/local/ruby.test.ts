import { afterAll, beforeAll, expect, test } from "bun:test";
import { saveArchive } from "#backends/fission/archives.ts";
import { writeZip } from "#bundle/index.ts";
import { eventually } from "#test/eventually.ts";
import { gemRoutes } from "#test/gems.ts";
import { bundleOfTree, cookiesOf, sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { startBench, withVariables } from "./engine.suite.ts";

/** A gem server on loopback, with one gem. */
async function serveGems() {
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    routes: await gemRoutes(),
    fetch: () => new Response(null, { status: 404 }),
  });
}

const replyOf = async (response: Response) => [response.status, await response.text()];

describeWith(["ruby", "bundle"], "Ruby", () => {
  const server = sharedServer();
  const deploy = async (tree, settings = {}) => {
    const tenant = await server.tenant();
    await tenant.deploy("hello", tree, { runtime: "ruby", ...settings });
    return tenant;
  };

  let registry: Awaited<ReturnType<typeof serveGems>>;
  beforeAll(async () => {
    registry = await serveGems();
  });
  afterAll(() => registry.stop());

  const gemfile = () => ({ Gemfile: `source "${registry.url}"\ngem "shout"` });
  const locked = () => ({
    ...gemfile(),
    "Gemfile.lock": `GEM\n  remote: ${registry.url}\n  specs:\n    shout (1.0.0)\n\nPLATFORMS\n  ruby\n\nDEPENDENCIES\n  shout\n`,
  });

  test("a function has its variables and the gems of a lone Gemfile, and answers in every form", async () => {
    const code = {
      ...gemfile(),
      "spec/main_spec.rb": 'require "rspec"',
      "text.rb": 'require "shout"\nAT_LOAD = ENV["GREETING"] + shout(" you")\n$loads = $loads.to_i + 1',
      "main.rb": `require_relative "text"
def handler(context)
  case context.request.params["as"]
  when nil then "#{AT_LOAD} #{$loads} #{$calls = $calls.to_i + 1}"
  when "json" then { got: context.request.body.read }
  when "envelope" then { status: 201, body: "made", headers: { "Set-Cookie" => ["a=1", "b=2"] } }
  when "triple" then [418, {}, ["t", "ea"]]
  else exit
  end
end`,
    };
    const tenant = await deploy(code, { env: { GREETING: "héllo" } });
    const as = (form: string, init?: RequestInit) => tenant.call(`/hello?as=${form}`, init);

    expect(await replyOf(await as("unknown"))).toEqual([500, "Internal Server Error"]);
    expect(await tenant.text("/hello", { headers: { "x-sless-probe": "no" } })).toBe("héllo YOU 1 1");
    expect(await replyOf(await as("triple"))).toEqual([418, "tea"]);
    const made = await as("envelope");
    expect([...(await replyOf(made)), cookiesOf(made.headers)]).toEqual([201, "made", ["a=1", "b=2"]]);
    const post = { method: "POST", body: "é", headers: { "content-type": "text/plain" } };
    expect(await (await as("json", post)).json()).toEqual({ got: "é" });
  });

  test("a function runs in its own folder, where it can also write", async () => {
    const tenant = await deploy({
      "data/word.txt": "bird",
      "data/large.bin": "x".repeat(11 * 2 ** 20),
      "count.rb": "$loads = $loads.to_i + 1",
      "main.rb": `require "./count"
WORD = File.read("data/word.txt")
def handler
  File.write("data/word.txt", "s", mode: "a")
  File.write("new.txt", "")
  [WORD, File.read("data/word.txt"), File.size("data/large.bin") >> 20, $loads].join(" ")
end`,
    });
    expect(await tenant.text("/hello")).toBe("bird birds 11 1");
  });

  // The local server is more lenient than Thin, so this looks at what the adapter hands over.
  test.each([
    ['[200, { "X-Count" => 5, x_on: true }, ["a"]]', { "X-Count": "5", x_on: "true" }],
    ['Rack::Response.new([], 200, { "x-count" => 5 })', { "x-count": "5" }],
    [
      '[200, { "vary" => ["a", "b"], "set-cookie" => ["a=1", "b=2"], "x-none" => nil }, []]',
      { vary: "a, b", "set-cookie": "a=1\nb=2" },
    ],
    ['{ body: "a", headers: { "x-lines" => "a\\rb" } }', { "x-lines": "a, b" }],
  ])("the headers of %s are in a form that Fission's server sends", async (result, headers) => {
    const tenant = await deploy({ "main.rb": `def handler = Sless::Reply.of(${result})[1]` });
    expect(await (await tenant.call("/hello")).json()).toEqual(headers);
  });

  test("the gems of a Gemfile.lock are installed", async () => {
    const main = 'require "bundler/setup"\nrequire "shout"\ndef run = shout("locked")';
    const tenant = await deploy({ ...locked(), "main.rb": main });
    expect(await tenant.text("/hello")).toBe("LOCKED");
  });

  test.each([
    ["a syntax error", "1\n\nx = = 1", undefined, "app.rb, line 3: syntax error"],
    ["a missing gem", '\nrequire "absent"', undefined, /app.rb, line 2: .*absent.*Gemfile/],
    ["a wrong entrypoint", "def run; end", "puts", 'no top-level method named "puts". It defines: run.'],
  ])("%s fails the deploy", async (_, code, entrypoint, message) => {
    await expect(deploy({ "app.rb": code }, { entrypoint })).rejects.toThrow(message);
  });

  test("a plain Package follows Fission's rules, with its output logged and its failures explained", async () => {
    const printed: string[] = [];
    await using bench = await startBench({ onOutput: (_, __, line) => printed.push(line) });
    await bench.environment("ruby", "ruby");
    const code = bundleOfTree({
      ...locked(),
      "vendor/skipped.rb": "raise",
      "lib/run.rb": `require "shout"
        def run(context)
          puts "called"
          context.logger.info("logged")
          shout(context.request.params.fetch("id") + context.request.headers["X-Word"])
        end`,
    });
    const source = await saveArchive(bench.engine.archives, bench.namespace, await writeZip(code.files));
    await bench.package("plain", { source, environment: bench.key("ruby") });
    await bench.function("plain", { in: "ruby", entrypoint: "run" });
    expect((await bench.built("plain")).status).toMatchObject({ buildstatus: "succeeded" });

    const headers = new Headers({ "x-fission-params-id": "a", "x-word": "b" });
    expect(await bench.call("plain", { path: "/any", headers })).toMatchObject({ status: 200, text: "AB" });
    expect((await bench.call("plain")).failure).toMatch(/KeyError.*run\.rb:5/s);
    expect(await bench.call("plain", { path: "/healthz" })).toMatchObject({ status: 200, text: "" });
    await eventually(() =>
      expect(printed).toEqual(expect.arrayContaining(["called", expect.stringContaining("logged")])),
    );

    await bench.deploy("unnamed", "def handler = 'a'", { in: "ruby" });
    expect((await bench.call("unnamed")).failure).toContain("no top-level method");
  });

  test("without Ruby, the advice is how to install it", async () => {
    await using bench = await startBench();
    using _ = withVariables({ PATH: "/nowhere" });
    await bench.environment("ruby", "ruby");
    await bench.deploy("plain", "def a; end", { in: "ruby", entrypoint: "a" });
    expect((await bench.engine.languageStatus("ruby")).reason).toContain("apt-get install ruby");
    expect((await bench.call("plain")).failure).toContain("apt-get install ruby");
  });
});
