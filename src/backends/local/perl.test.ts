import { expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { startBench, withVariables } from "./engine.suite.ts";

const VERSION_1 = { version: 1, builder: undefined };

const replyOf = async (response: Response) => [response.status, await response.text()];

describeWith(["dancer2", "twiggy"], "Perl", () => {
  const server = sharedServer();
  const deploy = async (tree, settings = {}) => {
    const tenant = await server.tenant();
    await tenant.deploy("hello", tree, { runtime: "perl", ...settings });
    return tenant;
  };

  test("a function has its variables, its modules and Dancer2's keywords, and survives dying", async () => {
    const code = {
      "lib/Greeting.pm": "package Greeting; use Encode; our $text = decode_utf8($ENV{GREETING}); 1;",
      "main.pl": `package App::Fission::Perl;
        use Greeting;
        return sub {
          my ($request) = @_;
          die "private" if $request->param("die");
          send_error("no", 418) if $request->param("refuse");
          status 201;
          return "$Greeting::text " . $request->body;
        };`,
    };
    const tenant = await deploy(code, { env: { GREETING: "héllo" } });
    const failed = await tenant.call("/hello?die=1");
    expect([failed.status, await failed.text()]).toEqual([500, "Internal Server Error"]);
    expect((await tenant.call("/hello?refuse=1")).status).toBe(418);
    const reply = await tenant.call("/hello", {
      method: "POST",
      body: "you",
      headers: { "x-sless-probe": "no" },
    });
    expect([reply.status, await reply.text()]).toEqual([201, "héllo you"]);
  });

  test.each(["use Dancer2;", "package Mine; use Dancer2;", "package App::Fission::Perl;"])(
    "after %j, Dancer2's keywords act on the call",
    async (opening) => {
      const tenant = await deploy({
        "main.pl": `${opening}
          return sub {
            my $as = shift->param("as");
            if ($as eq "status") { status 418; return "tea" }
            if ($as eq "cookie") { cookie a => 1; return "set" }
            if ($as eq "halt") { status 401; halt("stop") }
            redirect "https://a.test/" if $as eq "redirect";
            send_error("no", 403) if $as eq "error";
            send_as JSON => { a => 1 } if $as eq "json";
            return "the end";
          };`,
      });
      const as = (form: string) => tenant.call(`/hello?as=${form}`, { redirect: "manual" });

      expect(await replyOf(await as("status"))).toEqual([418, "tea"]);
      expect(await replyOf(await as("halt"))).toEqual([401, "stop"]);
      expect(await replyOf(await as("json"))).toEqual([200, '{"a":1}']);
      expect((await as("cookie")).headers.get("set-cookie")).toStartWith("a=1");
      expect((await as("redirect")).headers.get("location")).toBe("https://a.test/");
      expect((await as("error")).status).toBe(403);
      expect(await replyOf(await as("nothing"))).toEqual([200, "the end"]);
    },
  );

  test("a function runs in its own folder, where it can also write", async () => {
    const tenant = await deploy({
      "data/word.txt": "bird",
      "main.pl": `open my $word, "<", "data/word.txt" or die $!;
        my $text = <$word>;
        return sub { open my $note, ">", "data/note.txt" or die $!; $text };`,
    });
    expect(await tenant.text("/hello")).toBe("bird");
  });

  test.each([
    ["a syntax error", "1;\n\nmy $x = = 1;", "app.pl, line 3: syntax error"],
    ["a missing module", "\nuse No::Such;", "app.pl, line 2: Cannot find the module No::Such"],
    ["dying while loading", '\ndie "early\\n";', "app.pl, line 2: early"],
    ["a file that returns no sub", "sub handler { 1 }", "app.pl: The file must end by returning a sub"],
  ])("%s fails the deploy with its place", async (_, code, message) => {
    await expect(deploy({ "app.pl": code })).rejects.toThrow(message);
  });

  test("a plain Package is served at / alone, with its output logged and its failures explained", async () => {
    const printed: string[] = [];
    await using bench = await startBench({
      onOutput: (_, stream, line) => printed.push(`${stream} ${line}`),
    });
    await bench.environment("perl", "perl", VERSION_1);
    await bench.deploy("plain", 'sub { print "called\\n"; die "boom" if shift->param("die"); "plain" }', {
      in: "perl",
    });
    expect(await eventually(() => bench.text("plain"))).toBe("plain");
    await eventually(() => expect(printed).toContain("stdout called"));
    expect((await bench.call("plain", { path: "/other" })).status).toBe(404);
    expect((await bench.call("plain", { path: "/?die=1" })).failure).toMatch(/boom at .* line 1/);
  });

  test("without Perl, the advice is how to install it", async () => {
    await using bench = await startBench();
    using _ = withVariables({ PATH: "/nowhere" });
    await bench.environment("perl", "perl", VERSION_1);
    await bench.deploy("plain", "sub { 1 }", { in: "perl" });
    const advice = "apt-get install libdancer2-perl twiggy";
    expect((await bench.engine.languageStatus("perl")).reason).toContain(advice);
    await eventually(async () => expect((await bench.call("plain")).failure).toContain(advice));
  });
});
