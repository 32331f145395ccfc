// network.test.ts runs this in namespaces of its own.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { runSless, Server, type Tenant } from "#test/server.ts";
import {
  buildWorld,
  INTERNET,
  MACHINE,
  ordinaryUsersServer,
  PORTS,
  PRIVATE_IPV4,
  PRIVATE_IPV6,
  run,
  useResolver,
} from "./world.ts";

const [PORT, DATABASE_PORT, REGISTRY_PORT] = PORTS;
const METRICS_PORT = 7100;
const OWN_PORT = 7200;

const REACH = `const reach = (targets) => Promise.all(targets.map((target) => new Promise((resolve) => {
  const [, host, port] = /^(.*):(\\d+)$/.exec(target) ?? [];
  const socket = require("net").connect(host ? { host, port } : { path: target.replace("@", "\\0") });
  socket.on("connect", () => { socket.destroy(); resolve([target]); }).on("error", () => resolve([]));
}))).then((found) => found.flat());`;

const PROBE = {
  "index.js": `${REACH}
    const actions = {
      reach,
      shell: (script) => require("child_process").spawnSync("sh", ["-c", script]).stdout.toString().trim(),
      listen: (port) => new Promise((resolve) => require("net").createServer().listen(port, () => resolve(true))),
      invoke: (name) => fetch(process.env.SLESS_FUNCTIONS_URL + "/" + name, {
        headers: { authorization: "Bearer " + process.env.SLESS_FUNCTION_TOKEN },
      }).then((response) => response.text()),
      echo: (url) => fetch(url, { method: "POST", body: Buffer.alloc(5e6, 1) })
        .then((response) => response.arrayBuffer()).then((body) => body.byteLength),
      get: (url) => fetch(url).then((response) => response.text()),
    };
    module.exports = async ({ request: { query } }) => ({ body: { result: await actions[query.action](JSON.parse(query.with)) } });`,
};

async function ask(tenant: Tenant, action: string, argument: unknown) {
  const query = new URLSearchParams({ action, with: JSON.stringify(argument) });
  const response = await tenant.call(`/probe?${query}`);
  const text = await response.text();
  expect(response.status, text).toBe(200);
  return JSON.parse(text).result;
}

async function withProbe(server: Server, sub?: string, settings: object = {}) {
  const tenant = await server.tenant(sub);
  await tenant.deploy("probe", PROBE, settings);
  return tenant;
}

const onPort = (hosts: string[], port = PORT) => hosts.map((host) => `${host}:${port}`);
const OPEN = onPort([INTERNET.ipv4, INTERNET.ipv6, "anything.test"]);
const CLOSED = [
  ...onPort(["127.0.0.1", "127.0.0.2", "::1", "0.0.0.0", "sless.test", ...Object.values(MACHINE)]),
  ...onPort([...PRIVATE_IPV4, ...PRIVATE_IPV6, "::ffff:127.0.0.1", "::ffff:10.2.0.7"]),
  "@machine",
];

/** A server that listens on every address, and answers with its port and what it reaches. */
async function startServer(tenant: Tenant, targets: string[]): Promise<{ port: number; reached: string[] }> {
  const code = `${REACH}
    const port = Number(process.env.PORT), reaching = reach(${JSON.stringify(targets)});
    require("http").createServer(async (_, response) => response.end(JSON.stringify({ port, reached: await reaching }))).listen(port);`;
  await tenant.deploy("web", { "web.js": code }, { startCommand: "node web.js" });
  return JSON.parse(await tenant.text("/web"));
}

function processesNamed(pattern: RegExp) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return /^\d/.test(pid) && pattern.test(readFileSync(`/proc/${pid}/cmdline`, "utf8"));
    } catch {
      return false;
    }
  });
}

beforeAll(buildWorld);

describe("a new installation behind a proxy, run by root", () => {
  const settings: Record<string, string | undefined> = {
    // The machine's own server on this port stands for the proxy.
    SLESS_PUBLIC_URL: `http://sless.test:${DATABASE_PORT}`,
    SLESS_METRICS_PORT: String(METRICS_PORT),
    SLESS_EGRESS_ALLOW: `localhost:${DATABASE_PORT}, 172.16.0.0/12:${DATABASE_PORT}, [fd00:2::7]:${DATABASE_PORT}`,
    npm_config_registry: `http://10.2.0.7:${REGISTRY_PORT}/`,
    ALL_PROXY: `http://192.168.0.7:${REGISTRY_PORT}`,
    NO_PROXY: "*",
  };
  const server = new Server(settings);
  let first: Tenant;
  let tenant: Tenant;

  beforeAll(async () => {
    await server.start();
    [first, tenant] = await Promise.all([
      withProbe(server, "local"),
      withProbe(server, "second", { canInvoke: ["hello"], memoryMb: 512 }),
    ]);
  });
  afterAll(() => server.stop());

  test("says whom the private network covers", () => {
    expect(server.greeting).toMatch(/Protections that are on: .*private network, closed ports/);
    expect(server.greeting).toContain("every tenant but the first have a private network");
  });

  test("the first tenant reaches everything, and another only the internet", async () => {
    const all = [...OPEN, ...CLOSED, `127.0.0.1:${METRICS_PORT}`];
    expect(await ask(first, "reach", all)).toEqual(all);
    // pasta's gateway would lead to the machine's loopback.
    expect(await ask(tenant, "reach", [...all, `192.0.0.1:${PORT}`])).toEqual(OPEN);
    expect(await ask(tenant, "get", `http://anything.test:${PORT}`)).toBe("reached");
  });

  test("SLESS_EGRESS_ALLOW and the public URL open their own addresses and ports", async () => {
    const allowed = onPort(["127.0.0.1", "172.16.0.7", "fd00:2::7", "sless.test"], DATABASE_PORT);
    const others = onPort(["10.2.0.7", MACHINE.private, MACHINE.ipv6], DATABASE_PORT);
    expect(await ask(tenant, "reach", [...allowed, ...others])).toEqual(allowed);
    expect(await ask(tenant, "get", `http://localhost:${DATABASE_PORT}`)).toBe("reached");
  });

  test("large bodies pass both ways", async () => {
    for (const host of [INTERNET.ipv4, "127.0.0.1"])
      expect(await ask(tenant, "echo", `http://${host}:${DATABASE_PORT}`)).toBe(5e6);
  });

  test("a function calls another through the gateway", async () => {
    await tenant.deploy("hello", { "index.js": 'module.exports = () => "hello";' });
    expect(await ask(tenant, "invoke", "hello")).toBe("hello");
  });

  test("a function's port is its own", async () => {
    await ask(tenant, "listen", OWN_PORT);
    const ways = onPort(["127.0.0.1", "::1", MACHINE.public], OWN_PORT);
    expect(await ask(tenant, "reach", ways)).toEqual(ways.slice(0, 2));
    expect(await ask(first, "reach", ways)).toEqual([]);
  });

  test("a start_command's server runs in the private network", async () => {
    expect((await startServer(tenant, [...OPEN, ...CLOSED])).reached).toEqual(OPEN);
  });

  test("the first tenant's start_command reaches the machine, which does not reach its port", async () => {
    const targets = [
      ...OPEN,
      ...onPort(["127.0.0.1", "::1", "localhost", ...Object.values(MACHINE), ...PRIVATE_IPV4]),
    ];
    const { port, reached } = await startServer(first, targets);
    expect(reached).toEqual(targets);
    expect(await ask(first, "reach", onPort(["127.0.0.1", "::1", MACHINE.public], port))).toEqual([]);
  });

  test("a function has no rights over its network", async () => {
    const changes = ["/usr/sbin/nft flush ruleset", "ip address add 10.9.9.9 dev lo", "unshare --user true"];
    const script = changes.map((change) => `${change} 2>&1 >/dev/null | head -n 1`).join("; ");
    const refusal = expect.stringMatching(/not permitted|No space left/);
    expect((await ask(tenant, "shell", script)).split("\n")).toEqual(changes.map(() => refusal));
  });

  test("a build reaches the machine's registry too, and is told of a proxy that is closed", async () => {
    const [registry, proxy] = onPort(["10.2.0.7", "192.168.0.7"], REGISTRY_PORT);
    const targets = JSON.stringify([...OPEN, ...CLOSED, registry, proxy]);
    const code = {
      "index.js": "module.exports = () => 1;",
      "build.js": `${REACH} reach(${targets}).then((found) => { console.log("Found", found.join(" "), "only"); process.exit(1); });`,
    };
    const failure = await tenant.deploy("built", code, { buildCommand: "node build.js" }).catch(String);
    expect(failure).toContain(`Found ${[...OPEN, registry].join(" ")} only`);
    expect(failure).toContain(`until SLESS_EGRESS_ALLOW has ${proxy}`);
    expect(await ask(tenant, "reach", [registry])).toEqual([]);
  });

  test("an address that the machine takes later is closed, and a new resolver is used", async () => {
    const later = `203.0.113.99:${PORT}`;
    await run("ip address add 203.0.113.99/24 dev uplink");
    useResolver("10.2.0.7");
    expect(await ask(first, "reach", [later])).toEqual([later]);
    await eventually(async () => {
      expect(await ask(tenant, "shell", "cat /etc/resolv.conf")).toBe("nameserver 10.2.0.7");
      expect(await ask(tenant, "reach", [...OPEN, later, `10.2.0.7:${PORT}`])).toEqual(OPEN);
    });
  });

  test("kill -9 leaves no process, and the next start is private without a public URL", async () => {
    const sandboxes = /^\S*(pasta|passt|bwrap|unshare)/;
    expect(processesNamed(/^\S*pas(ta|st)/)).not.toEqual([]);
    await server.stop("SIGKILL");
    await eventually(() => expect(processesNamed(sandboxes)).toEqual([]));

    settings.SLESS_PUBLIC_URL = undefined;
    await server.start();
    expect(await ask(tenant, "reach", [...OPEN, ...CLOSED])).toEqual(OPEN);
  });
});

test("an installation of an earlier release keeps the machine's network", async () => {
  const directory = scratchDirectory();
  writeFileSync(join(directory, "installation.json"), '{"format": 1}\n');
  await using server = await new Server({}, directory).start("--host", "0.0.0.0");
  expect(server.greeting).toMatch(/No private network\..*\n +Set SLESS_FUNCTION_NETWORK=private/);
  expect(await ask(await withProbe(server), "reach", CLOSED)).toEqual(CLOSED);
});

describe("run by an ordinary user", () => {
  test("the setting holds for the first tenant too, and the lack of cgroups is said", async () => {
    await using server = await ordinaryUsersServer({ SLESS_FUNCTION_NETWORK: "private" });
    await server.start("--host", MACHINE.private);
    expect(server.greeting).toMatch(/No CPU shares\. .*low priority \(nice\).*\n.*Delegate=yes/);
    const tenant = await withProbe(server, "local", { maxConcurrency: 1 });
    const gateway = new URL(server.url).host;
    expect(await ask(tenant, "reach", [...OPEN, ...CLOSED, gateway])).toEqual([...OPEN, gateway]);
    expect(await ask(tenant, "shell", "id -u; nice")).toBe("65534\n10");
    // The server sees pasta's connection, and still tells whose it is.
    expect(await ask(tenant, "get", `${server.url}/fn/${tenant.namespace}/probe`)).toContain("called itself");
  });

  test("without /dev/net/tun, no code that should be private runs on the machine's network", async () => {
    // This is the node that the suite made, in its own mount namespace.
    chmodSync("/dev/net/tun", 0o600);
    await using asked = await ordinaryUsersServer({ SLESS_FUNCTION_NETWORK: "private" });
    expect(await asked.start().catch(String)).toMatch(/cannot open \/dev\/net\/tun.*chmod 666/);

    await using server = await ordinaryUsersServer({});
    await server.start("--host", "0.0.0.0");
    expect(server.greeting).toMatch(
      /WARNING: .*every tenant but the first .* cannot run: this user cannot open/,
    );
    const first = await server.tenant("local");
    const warning = "port is open to the machine's other processes";
    expect(server.greeting).toContain(warning);
    expect((await startServer(first, OPEN)).reached).toEqual(OPEN);
    await eventually(async () =>
      expect(JSON.stringify(await first.api("GET /functions/web/logs"))).toContain(warning),
    );
    expect(await withProbe(server).catch(String)).toContain("runs only in a private network");
  });
});

test("doctor tries the private network, and fails if it is needed and broken", async () => {
  const findings = async (PATH: string | undefined) => {
    const args = ["doctor", "--json", "--data-dir", join(scratchDirectory(), "new")];
    const { stdout } = await runSless(args, { PATH, SLESS_FUNCTION_NETWORK: "private" });
    return JSON.parse(stdout).findings.find(({ check }) => check === "network");
  };
  const tools = scratchDirectory({ nft: "#!/bin/sh\necho 'no nf_tables' >&2; exit 1" });
  chmodSync(join(tools, "nft"), 0o755);
  expect(await Promise.all([process.env.PATH, `${tools}:${process.env.PATH}`].map(findings))).toMatchObject([
    { status: "ok" },
    { status: "failure", message: expect.stringContaining("no nf_tables") },
  ]);
});
