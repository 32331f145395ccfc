// Functions with a start_command on one machine. examples/ has one each in Go, PHP and Ruby.
import { beforeAll, describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { eventually } from "#test/eventually.ts";
import { adoptExport } from "#test/export.ts";
import { scratchDirectory } from "#test/files.ts";
import { runSless, Server, sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { V1 } from "#test/v1.ts";
import { NODE_SERVER, PERL_SERVER, PYTHON_SERVER } from "./code.ts";
import { checkCalls, checkCrash, deploy, ODD_TEXT } from "./servers.suite.ts";

const server = sharedServer();
let tenant: Tenant;
beforeAll(async () => {
  tenant = await server.tenant();
});

const node = { language: "nodejs", start_command: "node server.js" };
const urlOf = (name: string) => `${server.url}/fn/${tenant.namespace}/${name}`;
const linesOf = async (name: string) => (await tenant.api(`GET /functions/${name}/logs`)).body.items;

/** The processes that have this text in their command line. */
function processesWith(text: string): string[] {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(text);
    } catch {
      return false;
    }
  });
}

test("a server takes all calls as they are, is started again after a crash, and is stopped in good order", async () => {
  const mark = crypto.randomUUID();
  // The shell stays above the server, and would pass no signal on.
  const start_command = `node server.js ${mark}; echo ended`;
  const shown = await deploy(tenant, "web", NODE_SERVER, {
    ...node,
    start_command,
    secret_env: { ODD: ODD_TEXT },
    env: { PORT: "1", port: "2" },
  });
  expect(shown).toMatchObject({ status: "ready", route: "/web/*", methods: ["*"], start_command });
  await checkCalls(urlOf("web"));
  await checkCrash(urlOf("web"));
  await eventually(async () => {
    const { body } = await tenant.api("GET /functions/web/invocations?failed=true");
    expect(JSON.stringify(body)).toContain("start_command ended");
  });

  expect(processesWith(mark)).not.toEqual([]);
  await deploy(tenant, "web", { "index.js": 'export default () => "a handler";' }, { start_command: null });
  expect(await tenant.text("/web")).toBe("a handler");
  await eventually(async () => {
    expect(await linesOf("web")).toContainEqual(
      expect.objectContaining({ line: "served /write", version: 1 }),
    );
    expect(await linesOf("web")).toContainEqual(expect.objectContaining({ line: "stopped in good order" }));
    expect(processesWith(mark)).toEqual([]);
  });

  expect(await tenant.api("POST /functions/web/rollback", { version: 1 })).toMatchObject({ status: 200 });
  expect(await (await tenant.call("/web/again")).json()).toMatchObject({ url: "/again" });
});

describe("a deploy is red, and the old version serves on", () => {
  beforeAll(() => deploy(tenant, "red", NODE_SERVER, { ...node, secret_env: { TOKEN: "hunter2" } }));
  const hasty = { env: { SLESS_START_TIMEOUT_SEC: "1" } };

  test.each([
    [
      "it exits",
      'echo "no \\"db\\" for $TOKEN"; exit 4',
      {},
      /exit code 4\. Its last output:\nno "db" for \(secret\)$/,
    ],
    ["its program is missing", "./absent", {}, /a program that it names was not found.*absent/s],
    ["it goes to the background", "sleep 60 & echo off", {}, /must stay in the foreground.*\noff$/s],
    ["it never listens", "echo waiting; sleep 60", hasty, /did not listen on \$PORT within 1 s.*\nwaiting$/s],
    ["it is blank", " ", {}, /start_command: must not be blank/],
    [
      "its time is no number",
      "node server.js",
      { env: { SLESS_START_TIMEOUT_SEC: "soon" } },
      /from 1 to 110/,
    ],
    [
      "its processes together take too much memory",
      `for n in 1 2 3 4 5 6; do node -e 'b = Buffer.alloc(6e7, 1); setInterval(() => b, 1e3)' & done; wait`,
      {},
      /ran out of memory: its limit is 256Mi/,
    ],
  ])("if %s", async (_, start_command, settings, cause) => {
    expect((await deploy(tenant, "red", NODE_SERVER, { start_command, ...settings })).error).toMatch(cause);
    expect((await tenant.call("/red")).status).toBe(200);
  });
});

describeWith(["perl", "dancer2", "twiggy"], "in Perl", () => {
  test.concurrent("a server runs, and one that ignores $PORT is told so", async () => {
    await deploy(tenant, "perl", PERL_SERVER, {
      language: "perl",
      start_command: 'true\r\nperl web.pl "$PORT"\r\n',
    });
    expect(await tenant.text("/perl/any")).toBe("from Perl");
    const settings = { start_command: "perl web.pl 0", env: { SLESS_START_TIMEOUT_SEC: "3" } };
    expect((await deploy(tenant, "perl", PERL_SERVER, settings)).error).toMatch(
      /listens on port \d+\. It must .* \$PORT/,
    );
  });
});

describeWith(["php", "composer"], "in PHP", () => {
  test.concurrent("Composer and build_command run, the folder can be written, and a call that hangs holds up no other", async () => {
    const code = {
      "composer.json": JSON.stringify({ autoload: { files: ["greet.php"] } }),
      "greet.php": '<?php function greet() { return file_get_contents("built"); }',
      "index.php": `<?php require __DIR__ . "/vendor/autoload.php";
if ($_SERVER["REQUEST_URI"] === "/hold") { echo "held;"; flush(); while (!file_exists("open")) usleep(10000); }
else touch(__DIR__ . "/open");
echo $missing, greet();`,
    };
    const settings = { language: "php", start_command: "php -S 0.0.0.0:$PORT index.php" };
    const failed = await deploy(tenant, "php", code, { ...settings, build_command: "echo oops; exit 2" });
    expect(failed.error).toMatch(/oops\nbuild_command failed \(exit code 2\)/);
    await deploy(tenant, "php", code, { ...settings, build_command: 'printf "it\'s built" >built' });
    const held = await tenant.call("/php/hold");
    expect(await tenant.text("/php/open")).toBe("it's built");
    expect(await held.text()).toBe("held;it's built");
    expect((await deploy(tenant, "php", code, { build_env_vars: { A: "b" } })).error).toContain(
      "build_env_vars: is for Node",
    );
  });
});

describeWith(["python3"], "in Python, through /v1", () => {
  test.concurrent("a service is called with the caller's own bytes, and a job posts its event", async () => {
    const v1 = await V1.of(tenant);
    const fields = { runtime: "python", start_command: "python web.py" };
    const view = await v1.apply("/services/py", fields, PYTHON_SERVER);
    expect(view).toMatchObject({ phase: "Ready", start_command: "python web.py" });
    expect(await (await fetch(`${view.url}/a`, { method: "POST", body: "b=c" })).text()).toBe("/a b=c");
    const job = await v1.apply("/jobs/once", { ...fields, event_json: '{"n":1}', run_id: 1 }, PYTHON_SERVER);
    expect(job).toMatchObject({ phase: "Succeeded", job_message: JSON.stringify('/ {"n":1}') });
  });
});

describeWith(["terraform"], "from the command line", () => {
  test.concurrent("a build script runs, async calls and the timeout work, and the export adopts it", async () => {
    // The export must change nothing that is stored, and the other tests deploy meanwhile.
    const tenant = await server.tenant();
    const { "server.js": source, ...others } = NODE_SERVER;
    const scripts = { build: "cp source.txt server.js", start: "node server.js" };
    const folder = scratchDirectory({
      ...others,
      "source.txt": source,
      "package.json": JSON.stringify({ scripts }),
    });
    const { stdout, stderr } = await runSless(
      ["deploy", folder, "--name", "cli", "--start-command", "npm start", "--entrypoint", "old.handler"],
      { SLESS_ENDPOINT: server.url, SLESS_API_TOKEN: tenant.token },
    );
    expect(stderr).toContain("entrypoint is not used, since start_command runs the code.");
    expect(await (await fetch(`${stdout.trim()}/x`)).json()).toMatchObject({ url: "/x" });

    const { body } = await tenant.api("POST /functions/cli/invoke?async=true", { n: 1 });
    await eventually(async () =>
      expect((await tenant.api(`GET /async/${body.id}`)).body.state).toBe("succeeded"),
    );
    await adoptExport(tenant, "cli", { secret: "sless_adapter" });

    await deploy(tenant, "slow", NODE_SERVER, { ...node, timeout_sec: 1 });
    expect((await tenant.call("/slow/hang")).status).toBeGreaterThanOrEqual(500);
  });
});

test("without a sandbox, servers have ports of their own and end with sless", async () => {
  const mark = crypto.randomUUID();
  await using plain = await new Server().start("--no-sandbox");
  const owner = await plain.tenant();
  const portOf = async (name: string) => {
    await deploy(owner, name, NODE_SERVER, { ...node, start_command: `node server.js ${mark}` });
    return (await (await owner.call(`/${name}`)).json()).env.PORT;
  };
  expect(await portOf("one")).not.toBe(await portOf("two"));
  await plain.stop("SIGKILL");
  await eventually(() => expect(processesWith(mark)).toEqual([]));
});
