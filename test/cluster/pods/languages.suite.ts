// Go, PHP, Ruby and Perl in pods. The parity suite takes them through every door.
import { expect, test } from "bun:test";
import { inRole } from "#backends/pods/kinds.ts";
import { Pods } from "#store/pods.ts";
import { eventually } from "#test/eventually.ts";
import type { Tenant } from "#test/server.ts";
import { V1 } from "#test/v1.ts";
import { untilSuccess } from "../harness/kubectl.ts";
import { listed } from "./api.ts";
import { baseImageOf, crane, publishBaseImage } from "./images.ts";
import { GO_MODULE } from "./mirrors.ts";

const PATIENCE_MS = 600_000;

/**
 * A handler prints a line, does what `how` says, and answers with WORD in upper case, its body's length and its
 * process id. With BROKEN set it fails to load, so that one build serves for both. A server answers with WORD.
 */
const languages = {
  go: {
    handler: {
      ...GO_MODULE,
      "main.go": `package main
import ("fmt"; "io"; "net/http"; "os"; "time"; "example.test/shout")
func init() { if os.Getenv("BROKEN") != "" { panic("broken") } }
func main() { panic("A handler's own main never runs.") }
func Handler(w http.ResponseWriter, r *http.Request) {
  fmt.Println("called")
  body, _ := io.ReadAll(r.Body)
  switch r.URL.Query().Get("how") {
  case "throw": panic("oops")
  case "exit": os.Exit(3)
  case "hang": time.Sleep(time.Hour)
  case "wait": time.Sleep(2 * time.Second)
  }
  fmt.Fprintf(w, "%s %d %d", shout.Shout(os.Getenv("WORD")), len(body), os.Getpid())
}`,
    },
    loadError: /exit code 2.*panic: broken.*main\.go:3/s,
    startCommand: "./server",
    server: {
      "main.go": `package main
import ("fmt"; "net/http"; "os")
func main() {
  http.ListenAndServe(":"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, os.Getenv("WORD")) }))
}`,
    },
  },
  php: {
    handler: {
      "composer.json": JSON.stringify({ require: { "acme/shout": "1.0.0" } }),
      "main.php": `<?php
if (getenv("BROKEN")) throw new Exception("broken");
function handler(array $context) {
  echo "called\\n";
  match ($context["request"]->getQueryParams()["how"] ?? "") {
    "throw" => throw new Exception("oops"), "exit" => exit(3), "hang" => sleep(3600), "wait" => sleep(2), default => 0,
  };
  return shout(getenv("WORD")) . " " . strlen($context["request"]->getBody()) . " " . getmypid();
}`,
    },
    loadError: /main\.php, line 2: .*broken/,
    startCommand: "php -S 127.0.0.1:$PORT index.php",
    server: {
      "composer.json": JSON.stringify({ require: { "acme/shout": "1.0.0" } }),
      "index.php": '<?php require "vendor/autoload.php"; echo strtolower(shout(getenv("WORD")));',
    },
  },
  ruby: {
    handler: {
      Gemfile: 'source "https://rubygems.org"\ngem "shout"',
      "main.rb": `require "shout"
raise "broken" if ENV["BROKEN"]
def handler(context)
  puts "called"
  case context.request.GET["how"]
  when "throw" then raise "oops"
  when "exit" then exit!(3)
  when "hang" then sleep
  when "wait" then sleep 2
  end
  "#{shout(ENV["WORD"])} #{context.request.body.read.bytesize} #{Process.pid}"
end`,
    },
    loadError: /main\.rb, line 2: .*broken/,
    startCommand: "bundle exec ruby server.rb",
    server: {
      Gemfile: 'source "https://rubygems.org"\ngem "shout"',
      "server.rb": `require "shout"
require "socket"
Socket.tcp_server_loop("127.0.0.1", ENV["PORT"]) do |client|
  client.read(client.gets("\\r\\n\\r\\n").to_s[/content-length: (\\d+)/i, 1].to_i)
  client.write("HTTP/1.1 200 OK\\r\\ncontent-length: 4\\r\\n\\r\\n", shout(ENV["WORD"]).downcase)
  client.close
end`,
    },
  },
  perl: {
    handler: {
      "lib/Shout.pm": "package Shout; sub shout { uc shift } 1;",
      "main.pl": `use Shout;
die "broken" if $ENV{BROKEN};
return sub {
  my ($request) = @_;
  print "called\\n";
  my $how = $request->query_parameters->{how} // "";
  die "oops" if $how eq "throw";
  exit 3 if $how eq "exit";
  sleep({ hang => 3600, wait => 2 }->{$how} // 0);
  return join " ", Shout::shout($ENV{WORD}), length($request->body // ""), $$;
};`,
    },
    loadError: /main\.pl, line 2: .*broken/,
    startCommand: "perl server.pl",
    server: {
      "server.pl": `use Twiggy::Server;
Twiggy::Server->new(host => "127.0.0.1", port => $ENV{PORT})->run(sub { [200, [], [$ENV{WORD}]] });`,
    },
  },
};

export function languagesSuite(newTenant: () => Promise<Tenant>) {
  for (const [runtime, { handler, loadError, server, startCommand }] of Object.entries(languages))
    test(
      `${runtime}: a handler and a server are built with their dependencies, and take calls and jobs`,
      async () => {
        const v1 = await V1.of(await newTenant());
        const fields = { runtime, env_vars: { WORD: "word" }, timeout_sec: 8 };
        if (runtime === "perl") await checkMissingBase(v1, { runtime }, handler);

        const [fn, web] = await Promise.all([
          v1.apply("/services/f", fields, handler),
          v1.apply("/services/web", { ...fields, start_command: startCommand }, server),
        ]);
        expect([fn.message, web.message]).toEqual([null, null]);
        const run = (name: string) =>
          v1.apply(`/jobs/${name}-job`, {
            function_ref: name,
            event_json: "[1]",
            run_id: 1,
            timeout_sec: 120,
          });
        const [job, webJob, broken] = await Promise.all([
          run("f"),
          run("web"),
          v1.apply("/functions/broken", { runtime, env_vars: { BROKEN: "1" } }, handler),
          checkCalls(v1, runtime),
        ]);
        expect(await v1.tenant.text("/web")).toBe("word");
        expect([job, webJob]).toMatchObject([
          { phase: "Succeeded", job_message: expect.stringContaining("WORD 3 ") },
          { phase: "Succeeded", job_message: expect.stringContaining("word") },
        ]);
        expect(broken).toMatchObject({ phase: "Failed", message: expect.stringMatching(loadError) });
        if (runtime === "php") await checkSerialScaling(v1);
        for (const name of ["f", "web"]) await v1.send(`DELETE /services/${name}`);
      },
      PATIENCE_MS,
    );
}

async function checkMissingBase(v1: V1, fields: { runtime: "perl" }, code: Record<string, string>) {
  const image = baseImageOf(fields.runtime);
  await crane("delete", (await crane("digest", "--full-ref", image)).trim());
  try {
    const told = expect.stringContaining(`The base image ${image} does not exist`);
    expect(await v1.apply("/functions/early", fields, code)).toMatchObject({
      phase: "Failed",
      message: told,
    });
    expect((await v1.tenant.api("GET /languages")).body.filter(({ available }) => !available)).toMatchObject([
      { name: fields.runtime, reason: told },
    ]);
  } finally {
    await publishBaseImage(fields.runtime);
  }
}

async function checkCalls(v1: V1, runtime: string) {
  const { tenant } = v1;
  const post = (how: string, body = "") => tenant.call(`/f?how=${how}`, { method: "POST", body });
  // On a busy node, a process may take longer to load than a call may last.
  const processId = () =>
    eventually(async () => /^WORD 0 (\d+)$/.exec(await (await post("")).text())[1], PATIENCE_MS / 5);
  const recorded = (error: RegExp) =>
    untilSuccess(async () =>
      expect(await v1.invocations("/services/f")).toContainEqual(
        expect.objectContaining({ error: expect.stringMatching(error) }),
      ),
    );

  await untilSuccess(async () => expect(await tenant.text("/f")).toStartWith("WORD 0 "));
  const large = await post("", "x".repeat(3_000_000));
  expect(await large.text()).toStartWith("WORD 3000000 ");
  await untilSuccess(async () =>
    expect((await tenant.api("GET /functions/f/logs")).body.items).toContainEqual(
      expect.objectContaining({ line: "called", request_id: large.headers.get("x-request-id"), version: 1 }),
    ),
  );

  const first = await processId();
  const thrown = await post("throw");
  expect([thrown.status, await thrown.text(), await processId()]).toEqual([
    500,
    "Internal Server Error",
    first,
  ]);
  await recorded(/oops/);

  // Kubernetes would back off from the second restart on.
  const ids = [first];
  while (ids.length < 3) {
    expect((await post("exit")).status).toBe(500);
    ids.push(await processId());
  }
  expect(new Set(ids).size).toBe(3);
  await recorded(/process ended \(exit code 3\)/);

  expect((await post("hang")).status).toBe(504);
  expect((await processId()) === ids.at(-1)).toBe(runtime === "go");

  const [pod] = await listed(Pods, tenant.namespace, { ...inRole("serve"), functionName: "f" });
  expect(pod.status.containerStatuses[0].restartCount).toBe(0);
  const stray = await fetch(`http://${pod.status.podIP}:8080/`, { headers: { "x-sless-call": "another/f" } });
  expect(stray.status).toBe(421);
}

/** Whatever `max_concurrency` says, a second call finds no room in a serial runtime. */
async function checkSerialScaling(v1: V1) {
  await v1.apply("/services/f", { replicas: 2, max_concurrency: 10 });
  await untilSuccess(async () => {
    await Promise.all([1, 2, 3].map(() => v1.tenant.text("/f?how=wait")));
    expect(await listed(Pods, v1.tenant.namespace, { ...inRole("serve"), functionName: "f" })).toHaveLength(
      2,
    );
  });
}
