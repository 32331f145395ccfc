// Gives one sandbox a network namespace, which a pasta process of its own connects to the machine's.

import { accessSync, constants } from "node:fs";
import { dyingWithParent } from "#backends/local/sandbox/plain.ts";
import type { Lack } from "#backends/local/sandbox/sandbox.ts";
import { installCommand } from "#support/install-command.ts";
import { say } from "#support/messages/index.ts";
import { SYSTEM_PATH } from "#support/mount-set.ts";
import { shellWord } from "#support/quoting.ts";
import { MACHINE_LOOPBACK } from "./rules.ts";

export interface Link {
  /** Without rules, everything that the machine reaches is open. */
  rules?: string;
  /**
   * The ports of the machine's loopback on which pasta listens inside. The rules forward what they can instead,
   * since this way older pastas can hang on a large transfer.
   */
  mirroredPorts: number[] | "all";
  ipv6Interface?: string;
  /** Only if it is needed: with it, older pastas give the wrong sender to the answers of a resolver asked directly. */
  forwardsQueries: boolean;
  /** Any file, over which the namespace is mounted where only the sandbox's launcher sees it. */
  mountPoint: string;
}

/** pasta passes queries for this address to the machine's first resolver. */
export const FORWARDED_RESOLVER = "192.0.0.3";

// The namespace has addresses of its own, so that the machine's still mean the machine. These are never routed.
const IPV4 = ["--address", "192.0.0.2", "--netmask", "29", "--gateway", MACHINE_LOOPBACK];
const IPV6 = ["--address", "fd73:6c65:7373::2", "--gateway", "fe80::1"];

const COMMON = [
  ...["--foreground", "--quiet", "--pid", "/dev/stdout", "--no-netns-quit", "--config-net"],
  ...["--ns-ifname", "eth0", "--mac-addr", "02:73:6c:65:73:73", "--no-dhcp", "--no-dhcpv6", "--no-ra"],
  // Errors still go to stderr. Without a log file, each start would write to the system's log.
  ...["--log-file", "/dev/null"],
  // By default pasta publishes every port inside.
  ...["--tcp-ports", "none", "--udp-ports", "none"],
];

const KERNEL_SETTINGS = [
  // An IPv6 address is otherwise unusable for its first second.
  ["ipv6/conf/default/accept_dad", "0"],
  // This lets the rules send a connection from loopback to pasta.
  ["ipv4/conf/all/route_localnet", "1"],
  // pasta drops what it cannot pass on yet, after which BBR takes many seconds to recover.
  ["ipv4/tcp_congestion_control", "reno"],
].map(([name, value]) => `echo ${value} 2>/dev/null >/proc/sys/net/${name}`);

const PACKAGES = { pasta: "passt", nft: "nftables", unshare: "util-linux", nsenter: "util-linux" } as const;
type Program = keyof typeof PACKAGES;

/** An ordinary user's PATH often lacks the folder that has nft. */
function find(program: Program): string | null {
  return Bun.which(program, { PATH: `${process.env.PATH}:/usr/sbin:/sbin` });
}

/** What can be seen to be missing without trying. */
export function lackOfTools(needsRules: boolean): Lack | undefined {
  const programs = Object.keys(PACKAGES) as Program[];
  const missing = programs.filter((program) => (needsRules || program !== "nft") && !find(program));
  if (missing.length > 0) {
    return {
      reason:
        missing.length > 1
          ? say("tools_not_installed", { first: missing[0], rest: missing.slice(1).join(" and ") })
          : say("tool_not_installed", { name: missing[0] }),
      remedy: `Run: ${installCommand([...new Set(missing.map((program) => PACKAGES[program]))])}`,
    };
  }
  try {
    accessSync("/dev/net/tun", constants.R_OK | constants.W_OK);
    return undefined;
  } catch {
    return {
      reason: say("no_tun_device"),
      remedy: "As root, run `modprobe tun; chmod 666 /dev/net/tun`. A container needs --device /dev/net/tun.",
    };
  }
}

/**
 * The words to put before a command. A user namespace owns the network and its rules, and bubblewrap then leaves it
 * for one that has no rights over them. pasta shares a PID namespace with the command, and so ends with it.
 */
export function launcherOf(link: Link): string[] {
  const [pasta, nft, unshare, nsenter] = (["pasta", "nft", "unshare", "nsenter"] as const).map(
    (program) => find(program) ?? program,
  ) as [string, string, string, string];
  const network = `--net=${link.mountPoint}`;
  const prepare = [...KERNEL_SETTINGS, '[ -z "$1" ] || exec "$0" "$1"'].join("\n");
  const line = (words: string[]): string => words.map(shellWord).join(" ");
  // pasta prints its pid when it is ready. If it ends later, nobody reads the `echo`, and the sandbox is killed.
  const script = `PATH=${SYSTEM_PATH}
${line([unshare, network, "/bin/sh", "-c", prepare, nft, link.rules ?? ""])} || exit
{ (${line([pasta, ...flagsOf(link)])}; trap '' PIPE; echo "pasta has ended." || kill -s KILL 0) 2>&1 3>&- & } | {
  while read -r text; do
    case $text in
      *syslog*|*AVX2*|'') ;;
      *[!0-9]*) said="$said $text" ;;
      *) exit 0 ;;
    esac
  done
  echo "The network could not be set up:$said" >&2
  exit 1
} || exit
exec ${line([nsenter, network])} "$@"`;
  const namespaces = ["--user", "--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"];
  return dyingWithParent([unshare, ...namespaces, "/bin/sh", "-c", script, "sh"]);
}

function flagsOf({ rules, mirroredPorts, ipv6Interface, forwardsQueries, mountPoint }: Link): string[] {
  const ports = mirroredPorts === "all" ? "auto" : [...new Set(mirroredPorts)].join(",") || "none";
  return [
    ...[...COMMON, "--netns", mountPoint, "--tcp-ns", ports, "--udp-ns", ports, ...IPV4],
    ...(rules ? [] : ["--no-map-gw"]),
    ...(forwardsQueries ? ["--dns-forward", FORWARDED_RESOLVER] : []),
    // With an interface named, pasta also starts on a machine that has no default route.
    ...(ipv6Interface ? ["--interface", ipv6Interface, ...IPV6] : ["--interface", "lo", "--ipv4-only"]),
  ];
}
