// A machine and an internet, made of two network namespaces that lead nowhere else.
import { chmodSync, chownSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { Daemon } from "#test/daemon.ts";
import { repositoryRoot, scratchDirectory } from "#test/files.ts";
import { Server } from "#test/server.ts";

export const MACHINE = { public: "203.0.113.2", private: "10.1.0.2", ipv6: "2001:db8:1::2" };
export const INTERNET = { ipv4: "198.51.100.7", ipv6: "2001:db8:2::7" };
export const PRIVATE_IPV4 = ["10.2.0.7", "172.16.0.7", "192.168.0.7", "100.64.0.7", "169.254.7.7"];
/** The last two stand for 10.2.0.7, through NAT64 and 6to4. */
export const PRIVATE_IPV6 = ["fd00:2::7", "64:ff9b::a02:7", "2002:a02:7::1"];
/** Both the machine and the internet answer `reached` on these, at every address that they have, and echo a POST. */
export const PORTS = [7001, 7002, 7003];

const NOBODY = 65_534;
const resolvConf = join(scratchDirectory(), "resolv.conf");

export async function run(script: string) {
  await Bun.$`sh -ec ${script}`.quiet();
}

const ANSWER = `for (const port of ${JSON.stringify(PORTS)})
  Bun.serve({ hostname: "::", port, fetch: async (request) => new Response(request.method === "POST" ? await request.bytes() : "reached") });
console.log("listening");`;

async function listening(command: string[], script: string) {
  const child = Bun.spawn([...command, "-e", script]);
  await child.stdout.getReader().read();
  return child.pid;
}

/** Everything that it starts ends with the PID namespace that the suite runs in. */
export async function buildWorld() {
  const interfaces = readFileSync("/proc/net/dev", "utf8");
  if (process.ppid !== 1 || readFileSync("/proc/net/route", "utf8").trim().includes("\n"))
    throw new Error(`This is not a namespace of the test's own. Run network.test.ts.\n${interfaces}`);
  await run("ip link set lo up");
  await listening([process.execPath], ANSWER);
  // Node pads an abstract socket's name in its own way, and it is Node that will connect.
  await listening(
    ["node"],
    'require("net").createServer().listen("\\0machine", () => console.log("listening"))',
  );
  const pid = await listening(["unshare", "--net", process.execPath], ANSWER);
  const outside = ["nsenter", `--target=${pid}`, "--net"];
  const others = [INTERNET.ipv4, INTERNET.ipv6, ...PRIVATE_IPV4, ...PRIVATE_IPV6];
  useResolver("127.0.0.53");
  await run(`echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
    ${outside.join(" ")} sh -c 'echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad'
    ip link add uplink type veth peer name downlink netns ${pid}
    ip address add ${MACHINE.public}/24 dev uplink
    ip address add ${MACHINE.private}/24 dev uplink
    ip address add ${MACHINE.ipv6}/64 dev uplink
    ip link set uplink up
    ${outside.join(" ")} sh -ec 'ip link set lo up; ip link set downlink up
      ip address add 203.0.113.1/24 dev downlink; ip address add 2001:db8:1::1/64 dev downlink
      for address in ${others.join(" ")}; do ip address add $address dev lo; done'
    ip route add default via 203.0.113.1
    ip route add default via 2001:db8:1::1
    mount --bind ${resolvConf} /etc/resolv.conf
    mount -t tmpfs tmpfs /dev/net
    mknod -m 666 /dev/net/tun c 10 200`);
  await Promise.all([resolver("127.0.0.53", []), resolver("10.2.0.7", outside)]);
}

/** It knows `sless.test` as the machine, and takes every other name for the internet. */
async function resolver(address: string, enter: string[]) {
  const management = `${address}:8055`;
  const flags = { http01: "", https01: "", tlsalpn01: "", defaultIPv6: "", defaultIPv4: INTERNET.ipv4 };
  const [program = "", ...command] = [...enter, "pebble-challtestsrv"];
  const daemon = new Daemon(program, { ...flags, dns01: `${address}:53`, management }, { command });
  const body = JSON.stringify({ host: "sless.test.", addresses: [MACHINE.public] });
  await daemon.until(async () => (await fetch(`http://${management}/add-a`, { method: "POST", body })).ok);
}

export function useResolver(address: string) {
  writeFileSync(resolvConf, `nameserver ${address}\n`);
}

/** Runs as `nobody`, who may have no way to the checkout, and so gets it at another path. */
export async function ordinaryUsersServer(settings: Record<string, string>) {
  const home = scratchDirectory();
  const checkout = mkdtempSync(join(home, "checkout"));
  chmodSync(join(home, ".."), 0o711);
  chownSync(home, NOBODY, NOBODY);
  const [bun, main] = [process.execPath, join(repositoryRoot, "src/cli/main.ts")];
  const command = join(home, "sless");
  writeFileSync(join(home, "bun"), "");
  // The mounts are the server's alone, so that removing the scratch folder cannot reach the checkout.
  writeFileSync(
    command,
    `#!/bin/sh -e
mount --bind -o ro '${repositoryRoot}' ${checkout}
mount --bind -o ro '${bun}' ${home}/bun
cd ${home}
exec setpriv --reuid=${NOBODY} --regid=${NOBODY} --clear-groups ./bun ${join(checkout, relative(repositoryRoot, main))} "$@"`,
    { mode: 0o755 },
  );
  const environment = { SLESS_TEST_EXECUTABLE: command, HOME: home, SLESS_CACHE_DIR: join(home, "cache") };
  return new Server({ ...environment, ...settings }, join(home, "data"), ["unshare", "--mount"]);
}
