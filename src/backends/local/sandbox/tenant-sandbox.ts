import type { Background } from "#support/log.ts";
import type { Child } from "./child.ts";
import { Cgroups } from "./cpu/cgroups.ts";
import { lowerPriority } from "./cpu/nice.ts";
import type { CpuShares } from "./cpu/shares.ts";
import { type NetworkKind, type NetworkPolicy, Networks } from "./network/networks.ts";
import type { Launch, Sandbox, SandboxStatus } from "./sandbox.ts";

export interface TenantLaunch extends Omit<Launch, "launcher"> {
  /** The namespace of the tenant whose work this is, which decides its network and its share of the CPU. */
  namespace?: string;
  /** For a spare, which has no tenant yet. */
  network?: NetworkKind;
}

/** A sandbox that also gives each process its tenant's network and share of the CPU. */
export class TenantSandbox implements Sandbox {
  readonly status: SandboxStatus;

  private constructor(
    private readonly sandbox: Sandbox,
    readonly networks: Networks,
    readonly cpu: CpuShares,
  ) {
    this.status = sandbox.status;
  }

  static async open(
    sandbox: Sandbox,
    policy: NetworkPolicy,
    context: Background & { runDirectory: string },
  ): Promise<TenantSandbox> {
    const networks = await Networks.open(sandbox, policy, context);
    const cgroups = await Cgroups.open(context.log);
    const cpu =
      cgroups instanceof Cgroups ? cgroups : lowerPriority(cgroups, (child) => sandbox.commandPidOf(child));
    return new TenantSandbox(sandbox, networks, cpu);
  }

  spawn({ namespace, network = this.networks.kindFor(namespace), ...launch }: TenantLaunch): Child {
    this.networks.require(network);
    return this.cpu.spawn(namespace, (launcher) => this.networks.spawn(network, { ...launch, launcher }));
  }

  commandPidOf(child: Child): number {
    return this.sandbox.commandPidOf(child);
  }
}
