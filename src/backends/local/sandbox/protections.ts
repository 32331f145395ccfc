// Which protections are on, in the words that the start and `sless doctor` share.
import { installCommand } from "#support/install-command.ts";
import { MOST_TASKS_OF_A_TENANT } from "./cpu/cgroups.ts";
import type { CpuStatus } from "./cpu/shares.ts";
import type { Networks } from "./network/networks.ts";
import { canLimitResources } from "./resource-limits.ts";
import type { SandboxStatus } from "./sandbox.ts";
import type { TenantSandbox } from "./tenant-sandbox.ts";

export interface Protection {
  /** `blocked` is one that is required and cannot be had, so that some code does not run at all. */
  state: "on" | "off" | "blocked";
  message: string;
  remedy?: string;
}

export type Protections = Record<"sandbox" | "memory" | "network" | "ports" | "cpu" | "disk", Protection>;

export async function protectionsOf(sandbox: TenantSandbox, buildDiskMb: number): Promise<Protections> {
  return {
    sandbox: files(sandbox.status),
    memory: canLimitResources
      ? on("prlimit caps each function's memory and processes.")
      : off(
          "Without prlimit, nothing caps a function's memory.",
          onLinux(`Run: ${installCommand("util-linux")}`),
        ),
    network: await network(sandbox.networks),
    ports: await ports(sandbox.networks),
    cpu: cpu(sandbox.cpu.status),
    disk: on(`A build is stopped once it has more than ${buildDiskMb} MB on disk (SLESS_BUILD_DISK_MB).`),
  };
}

const on = (message: string): Protection => ({ state: "on", message });
const off = (message: string, remedy: string): Protection => ({ state: "off", message, remedy });

function onLinux(remedy: string): string {
  return process.platform === "linux" ? remedy : "Only Linux has this.";
}

function files(status: SandboxStatus): Protection {
  if (status.active) return on("Functions run in bubblewrap.");
  return off(
    `Functions can read your files, and sless listens on loopback only: ${status.reason}.`,
    onLinux(`Run \`${installCommand("bubblewrap")}\`, and allow unprivileged user namespaces.`),
  );
}

async function network(networks: Networks): Promise<Protection> {
  const { mode, exempt } = networks.policy;
  if (mode === "host") {
    const lack = networks.visibleLackOf("private");
    const first = lack ? `That cannot be had yet, because ${lack.reason}. ${lack.remedy}` : "";
    return off(
      "Functions and builds share the machine's network (host), and reach whatever it does.",
      `Set SLESS_FUNCTION_NETWORK=private. ${first}`.trim(),
    );
  }
  const whose = exempt ? "every tenant but the first" : "every tenant";
  const lack = await networks.lackOf("private");
  if (!lack) return on(`The functions and builds of ${whose} have a private network.`);
  return {
    state: "blocked",
    message: `The functions and builds of ${whose} need a private network, and cannot run: ${lack.reason}.`,
    remedy: `To let them reach whatever the machine does, set SLESS_FUNCTION_NETWORK=host. To keep them out: ${lack.remedy}`,
  };
}

async function ports(networks: Networks): Promise<Protection> {
  const { mode, exempt } = networks.policy;
  const lack = await networks.lackOf(mode === "private" && !exempt ? "private" : "outbound");
  if (!lack) return on("A start_command's port can be reached only through the gateway.");
  return off(`A start_command's port is open to the machine's other processes: ${lack.reason}.`, lack.remedy);
}

function cpu(status: CpuStatus): Protection {
  if (status.method === "nice") {
    return off(
      `Functions and builds run at a low priority (nice), but tenants have no equal shares: ${status.reason}.`,
      status.remedy,
    );
  }
  const tasks = status.limitsTasks
    ? `, and at most ${MOST_TASKS_OF_A_TENANT} processes and threads each`
    : "";
  return on(`Tenants have equal shares of the CPU${tasks} (cgroup v${status.version}).`);
}
