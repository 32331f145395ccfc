import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { repositoryRoot, scratchDirectory, writeTree } from "#test/files.ts";
import { plainFunction } from "#test/plain-function.ts";
import { runSless, sharedServer, spawnSless } from "#test/server.ts";

const server = sharedServer();

const code = (word: string) => ({
  "index.js": `module.exports = ({ request: { method, body, query } }) => {
    console.log("called ${word}");
    return { status: Number(query.status ?? 200), body: ["${word}", process.env.A, process.env.B, method, body?.name].join() };
  };`,
});

/** A user with nothing set, and nothing saved. */
const nobody = () => ({
  XDG_CONFIG_HOME: scratchDirectory(),
  XDG_DATA_HOME: scratchDirectory(),
  SLESS_ENDPOINT: "",
  SLESS_API_TOKEN: "",
  SLESS_DATA_DIR: "",
});

function running(args: string[], environment: Record<string, string>) {
  const child = spawnSless(args, environment);
  const said = { text: "" };
  const collect = () =>
    new WritableStream({
      write(chunk) {
        said.text += Buffer.from(chunk);
      },
    });
  void Promise.all([child.stdout.pipeTo(collect()), child.stderr.pipeTo(collect())]);
  const stop = () => {
    child.kill("SIGINT");
    return child.exited;
  };
  return {
    says: (text: string) => eventually(() => expect(said.text).toContain(text), 60_000),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

test("it finds this machine's installation, and takes a function through its life", async () => {
  const environment = { ...nobody(), SLESS_DATA_DIR: server.dataDirectory };
  const sless = (...args: string[]) => runSless(args, environment);
  const directory = join(scratchDirectory(), "My App");
  writeTree(directory, code("one"));

  const deployed = await sless("deploy", directory, "--env", "A=x=1");
  expect(deployed).toEqual({
    status: 0,
    stdout: expect.stringMatching(/^http:\S+\/my-app\n$/),
    stderr: "Creating my-app…\nHandler style: fission\n",
  });
  expect(await (await fetch(deployed.stdout.trim())).text()).toBe("one,x=1,,GET,");

  writeTree(directory, { ...code("two"), "package.json": '{"scripts": {"install": "true"}}' });
  expect(JSON.parse((await sless("deploy", directory, "--env", "B=y", "--json")).stdout)).toMatchObject({
    name: "my-app",
    status: "ready",
  });
  expect(await sless("invoke", "my-app", "-X", "put", "-d", '{"name": "Ann"}')).toMatchObject({
    status: 0,
    stdout: "two,x=1,y,PUT,Ann",
  });
  expect(await sless("invoke", "my-app", "--path", "/?status=418")).toMatchObject({
    status: 5,
    stderr: expect.stringContaining("418"),
  });
  expect((await sless("list")).stdout).toMatch(/my-app +nodejs +ready +http/);

  await using following = running(["logs", "my-app", "-f"], environment);
  await following.says("called two");
  expect((await sless("rollback", "my-app")).status).toBe(0);
  await fetch(`${deployed.stdout.trim()}?again`);
  await following.says("called one");
  expect(await following.stop()).toBe(0);

  writeTree(directory, { "package.json": '{"scripts": {"install": "echo no luck; exit 1"}}' });
  expect(await sless("deploy", directory)).toMatchObject({
    status: 5,
    stdout: "",
    stderr: expect.stringContaining("no luck"),
  });
  expect((await sless("delete", "my-app")).status).toBe(0);
  expect(await sless("invoke", "my-app", "--json")).toMatchObject({
    status: 4,
    stdout: expect.stringContaining('"code":"not_found"'),
  });
});

test("--watch deploys each save, and outlives a broken one", async () => {
  const tenant = await server.tenant();
  const directory = scratchDirectory(code("one"));
  await using watching = running(["deploy", directory, "--name", "w", "--watch"], {
    ...nobody(),
    ...tenant.variables,
  });
  await watching.says("Watching");
  writeTree(directory, { "index.js": "\n}" });
  await watching.says("index.js, line 2");
  expect(await tenant.text("/w")).toStartWith("one");
  writeTree(directory, code("two"));
  await eventually(async () => expect(await tenant.text("/w")).toStartWith("two"));
  expect(await watching.stop()).toBe(0);
});

test("a plain function takes new code with a warning, but none in another language", async () => {
  const tenant = await server.tenant();
  await plainFunction(tenant, code("one")["index.js"]);
  const deploy = (tree) =>
    runSless(["deploy", scratchDirectory(tree), "--name", "plain"], { ...nobody(), ...tenant.variables });

  expect(await deploy({ "main.py": "def main(): pass", "static/app.js": "" })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("plain is in nodejs"),
  });
  expect(await tenant.text("/p")).toStartWith("one");
  expect(await deploy({ ...code("two"), "tool.py": "" })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("no rollback"),
  });
  await eventually(async () => expect(await tenant.text("/p")).toStartWith("two"));
});

test.each([
  [["--bogus", "--json"], "unknown option '--bogus'"],
  [["--env", "A", "--json"], "It must be NAME=value."],
])("--json holds for an error in the flags %j", async (flags, cause) => {
  const { status, stdout } = await runSless(["deploy", ".", ...flags], nobody());
  expect([status, JSON.parse(stdout)]).toEqual([
    2,
    { code: "bad_request", error: expect.stringContaining(cause) },
  ]);
});

test("login checks the token and keeps it private, and each kind of failure has its exit code", async () => {
  const [tenant, environment] = [await server.tenant("ann"), nobody()];
  const sless = async (...args: string[]) => (await runSless(args, environment)).status;
  const logIn = (token: string, url = server.url) =>
    Bun.spawn([process.execPath, join(repositoryRoot, "src/cli/main.ts"), "login", url], {
      env: { ...process.env, ...environment },
      stdin: new Blob([`${token}\r\n`]),
      stdout: "ignore",
      stderr: "ignore",
    }).exited;

  expect([await sless("list"), await logIn("wrong"), await logIn(tenant.token), await sless("list")]).toEqual(
    [3, 3, 0, 0],
  );
  expect(statSync(join(environment.XDG_CONFIG_HOME, "sless/login.json")).mode & 0o777).toBe(0o600);
  expect([await sless("deploy"), await sless("deploy", join(scratchDirectory(), "absent"))]).toEqual([2, 4]);
  expect([await sless("logout"), await sless("list")]).toEqual([0, 3]);
  expect([await logIn(tenant.token, `${server.url}/console/#/functions`), await sless("list")]).toEqual([
    0, 0,
  ]);
  expect((await runSless(["deploy", "--help"])).stdout).toContain("sless deploy . --watch");
});
