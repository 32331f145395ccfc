import { readFile, writeFile } from "node:fs/promises";
import { isIP } from "node:net";
import { join } from "node:path";
import type { Child } from "#backends/local/sandbox/child.ts";
import { failureOf, type Lack, type Launch, type Sandbox } from "#backends/local/sandbox/sandbox.ts";
import { once, pause } from "#support/async.ts";
import { type Destination, isLoopbackAddress, isOtherLoopback } from "#support/destination.ts";
import { replaceFile } from "#support/durable-file.ts";
import type { Background } from "#support/log.ts";
import { coded, say } from "#support/messages/index.ts";
import { MountSet } from "#support/mount-set.ts";
import { Problem } from "#support/problem.ts";
import { destinationsOf, type MachineNetwork, readMachineNetwork, resolversIn } from "./machine.ts";
import { FORWARDED_RESOLVER, type Link, lackOfTools, launcherOf } from "./pasta.ts";
import { proxiesIn, registriesIn } from "./registries.ts";
import { covers, isForwarded, isPublic, rulesOf } from "./rules.ts";

/** `outbound` reaches what `host` does, but nothing outside can reach a port in it. */
export type NetworkKind = "host" | "outbound" | "private";

export interface NetworkPolicy {
  mode: "host" | "private";
  /** The namespace of a tenant who stays on the machine's network. */
  exempt?: string;
  allowed: Destination[];
  /** The addresses at which the gateway listens, first, or is published. */
  gateways: string[];
}

export const HOST_POLICY: NetworkPolicy = { mode: "host", allowed: [], gateways: [] };

const POLL_MS = 2000;
const POLLS_BETWEEN_LOOKUPS = 30;

/** Decides which network a tenant's process gets, and starts it there. */
export class Networks {
  readonly #living = new Map<Child, Launch["onLine"]>();
  readonly #gateways = new Map<string, Destination>();
  #machine: MachineNetwork = { own: [], resolvConf: "" };
  /** Why `private` cannot be had, if the policy asks for it. */
  #privateLack?: Lack;

  private constructor(
    private readonly sandbox: Sandbox,
    readonly policy: NetworkPolicy,
    private readonly context: Background & { runDirectory: string },
  ) {}

  static async open(
    sandbox: Sandbox,
    policy: NetworkPolicy,
    context: Background & { runDirectory: string },
  ): Promise<Networks> {
    const networks = new Networks(sandbox, policy, context);
    if (policy.mode === "private") networks.#privateLack = await networks.lackOf("private");
    return networks;
  }

  /** Tries the kind of network once, and returns why it cannot be had, if so. */
  lackOf(kind: "outbound" | "private"): Promise<Lack | undefined> {
    return this.#trials[kind]();
  }

  /** As much of that as can be told without trying. */
  visibleLackOf(kind: "outbound" | "private"): Lack | undefined {
    if (!this.sandbox.status.active) return { reason: say("no_sandbox"), remedy: "Get the sandbox first." };
    return lackOfTools(kind === "private");
  }

  kindFor(namespace: string | undefined): "host" | "private" {
    const isExempt = namespace !== undefined && namespace === this.policy.exempt;
    return isExempt ? "host" : this.policy.mode;
  }

  /** Fails if a process of this kind could only be run on the machine's network. */
  require(kind: NetworkKind): void {
    if (kind !== "private" || !this.#privateLack) return;
    throw new Problem(
      "unavailable",
      coded("private_network_unavailable", { cause: this.#privateLack.reason }),
    );
  }

  /**
   * What a build needs to reach besides. A registry serves only packages, so it is opened. A proxy would lead to
   * whatever is closed, so the build is only told about it.
   */
  async forBuild(
    namespace: string,
    env: Launch["env"],
    note: (line: string) => void,
  ): Promise<Destination[]> {
    if (this.kindFor(namespace) === "host") return [];
    const [registries, proxies] = await Promise.all([registriesIn(env), proxiesIn(env)]);
    const closed = proxies.find((proxy) => this.#isClosed(proxy) && !covers(this.policy.allowed, proxy));
    if (closed) {
      const host = isIP(closed.address) === 6 ? `[${closed.address}]` : closed.address;
      note(say("proxy_closed", { host, port: closed.port }));
    }
    return registries;
  }

  spawn(kind: NetworkKind, launch: Launch): Child {
    if (kind === "host") return this.sandbox.spawn(launch);
    this.require(kind);
    const mounts = new MountSet(true);
    mounts.entries.push(...launch.mounts.entries);
    if (this.#hasLoopbackResolver()) mounts.expose(this.#file("resolv.conf"), "/etc/resolv.conf");
    if (kind === "outbound" && this.#gatewayAddress() !== "::1")
      mounts.expose(this.#file("hosts"), "/etc/hosts");
    const link = this.#linkOf(kind, launch.reaches);
    const launcher = [...(launch.launcher ?? []), ...launcherOf(link)];
    // A start_command must not be given one of these ports, which look free from inside.
    const env = { ...launch.env, SLESS_FORWARDED_PORTS: link.forwardedPorts.join(" ") };
    const child = this.sandbox.spawn({ ...launch, mounts, launcher, env });
    if (kind === "private") this.#living.set(child, launch.onLine);
    void child.exited.then(() => this.#living.delete(child));
    return child;
  }

  readonly #trials = {
    outbound: once(() => this.#try("outbound")),
    private: once(() => this.#try("private")),
  };

  async #try(kind: "outbound" | "private"): Promise<Lack | undefined> {
    const lack = this.visibleLackOf(kind);
    if (lack) return lack;
    await this.#prepare();
    const gateway = this.#gatewayAddress();
    if (isOtherLoopback({ address: gateway }) || (gateway === "::1" && !this.#machine.ipv6Interface))
      return {
        reason: say("pasta_cannot_reach", { gateway }),
        remedy: "Use --host 127.0.0.1 or 0.0.0.0.",
      };
    const failure = await failureOf((launch) => this.spawn(kind, launch));
    if (failure === undefined) return undefined;
    return {
      reason: say("network_trial_failed", { cause: failure }),
      remedy:
        "Allow this user's programs to make user and network namespaces, and load the module nf_tables.",
    };
  }

  readonly #prepare = once(async () => {
    await writeFile(this.#file("network"), "");
    // pasta accepts on ::1 even for a server that has only 127.0.0.1, so a client would not go on to try that.
    const hosts = await readFile("/etc/hosts", "utf8").catch(() => "127.0.0.1 localhost\n");
    await writeFile(this.#file("hosts"), hosts.replace(/^::1\s.*$/gm, "::1 ip6-localhost ip6-loopback"));
    await Promise.all([this.#readMachine(), this.#lookUpGateways()]);
    void this.#follow();
  });

  #linkOf(kind: NetworkKind, reaches: Destination[] = []): Link & { forwardedPorts: unknown[] } {
    const { own, ipv6Interface } = this.#machine;
    const forwardsQueries = this.#resolvers()[0]?.address === FORWARDED_RESOLVER;
    const common = { ipv6Interface, forwardsQueries, mountPoint: this.#file("network") };
    if (kind === "outbound") return { ...common, mirroredPorts: "all", forwardedPorts: [] };
    const needed = [...this.#gateways.values(), ...this.#resolvers(), ...reaches];
    const allowed = [...this.policy.allowed, ...needed.filter((to) => this.#isClosed(to))];
    const ports = allowed
      .filter((to) => isLoopbackAddress(to.address) && !isOtherLoopback(to) && !isForwarded(to))
      .map(({ port }) => port);
    const mirroredPorts = ports.every((port) => port !== undefined) ? ports : "all";
    const forwardedPorts = allowed.filter(isForwarded).map(({ port }) => port);
    return { ...common, mirroredPorts, forwardedPorts, rules: rulesOf(allowed, own) };
  }

  #gatewayAddress(): string {
    return URL.parse(this.policy.gateways[0] ?? "")?.hostname.replace(/^\[|\]$/g, "") ?? "";
  }

  #isClosed(destination: Destination): boolean {
    return !isPublic(destination) || covers(this.#machine.own, destination);
  }

  /** The resolvers as a process is told of them. */
  #resolvers(): Destination[] {
    const all = resolversIn(this.#machine.resolvConf);
    const forwarded = isLoopbackAddress(all[0] ?? "") ? [FORWARDED_RESOLVER] : [];
    const direct = all.filter((address) => !isLoopbackAddress(address));
    return [...forwarded, ...direct].map((address) => ({ address, port: 53 }));
  }

  #hasLoopbackResolver(): boolean {
    return resolversIn(this.#machine.resolvConf).some(isLoopbackAddress);
  }

  async #readMachine(): Promise<void> {
    const before = this.#machine.resolvConf;
    this.#machine = await readMachineNetwork();
    const { resolvConf } = this.#machine;
    if (!this.#hasLoopbackResolver() || (resolvConf === before && before !== "")) return;
    const servers = this.#resolvers().map(({ address }) => `nameserver ${address}\n`);
    replaceFile(this.#file("resolv.conf"), servers.join("") + resolvConf.replace(/^nameserver.*\n?/gm, ""));
  }

  /** Addresses are only added, so that a lookup that fails or rotates closes nothing. */
  async #lookUpGateways(): Promise<void> {
    if (this.policy.mode === "host") return;
    const found = await Promise.all(this.policy.gateways.map((url) => destinationsOf(new URL(url))));
    for (const to of found.flat()) this.#gateways.set(`${to.address} ${to.port}`, to);
  }

  /** A process's rules are fixed when it starts, so it is ended when they no longer fit the machine. */
  async #follow(): Promise<void> {
    const { signal, log } = this.context;
    for (let polls = 1; !signal.aborted; polls++) {
      const before = this.#linkOf("private").rules;
      try {
        await pause(POLL_MS, signal);
        if (polls % POLLS_BETWEEN_LOOKUPS === 0) await this.#lookUpGateways();
        await this.#readMachine();
      } catch (err) {
        if (!signal.aborted) log.warn({ err }, "Could not read the machine's network");
      }
      if (this.#linkOf("private").rules === before) continue;
      for (const [child, onLine] of this.#living) {
        onLine("stderr", say("network_changed"));
        child.kill();
      }
    }
  }

  #file(name: string): string {
    return join(this.context.runDirectory, name);
  }
}
