import type { Capacity } from "#invocation/capacity.ts";
import { type FunctionSocket, REPLACED } from "#invocation/function-socket.ts";
import { isUnsent } from "#invocation/http-call.ts";
import type { InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { holdingSlot } from "#invocation/unless-aborted.ts";
import { type Deployment, type EndpointSlice, EndpointSlices } from "#store/core-kinds.ts";
import { Informer } from "#store/informer.ts";
import { formatKey, type ObjectKey, type ObjectStore } from "#store/store.ts";
import { pause } from "#support/async.ts";
import { isPeerLost } from "#support/dead-peers.ts";
import type { Background } from "#support/log.ts";
import { say } from "#support/messages/index.ts";
import { isProblem } from "#support/problem.ts";
import { callPod, canReach, pingPod } from "./call-pod.ts";
import { CALL_HEADER, PORT } from "./contract.ts";
import { capacityOf, idleMsOf } from "./deployment.ts";
import { diagnosePods, type PodFailure } from "./diagnosis.ts";
import { FUNCTION, inRole, workloadKey } from "./kinds.ts";
import { PodSlots } from "./pod-slots.ts";
import { endpointsOf, PodVersions } from "./pod-versions.ts";
import { NOTES_PER_IDLE_PERIOD, noteCall } from "./scaling.ts";
import { UnreachablePods } from "./unreachable-pods.ts";

export interface PodsRunnerOptions extends Background {
  store: ObjectStore;
  idleMs: number;
  deployments: Informer<Deployment>;
}

/** This replica's recent calls of one function. It is dropped when there are none. */
interface Traffic {
  /** A call counts until its stream, its socket and the work after its answer have ended. */
  calls: number;
  /** The open WebSockets, each with its pod's address. */
  sockets: Map<FunctionSocket, string>;
  slots: PodSlots;
  unreachable: UnreachablePods;
  isNoteDue: boolean;
  isScaling?: true;
  waking?: Promise<void>;
  diagnosing?: Promise<PodFailure | undefined>;
}

type Endpoints = NonNullable<EndpointSlice["endpoints"]>;

const USUAL_WAKE_MS = 3000;
const WAKE_MS = 60_000;
const KNOCK_MS = 25;
const LOOK_MS = 1000;
const SCALE_PAUSE_MS = 200;
const EXPLAIN_TRIES = 4;

/** Sends calls straight to a function's pods, and holds them while there is none with room. */
export class PodsRunner {
  readonly #traffic = new Map<string, Traffic>();
  readonly #versions: PodVersions;

  private constructor(
    private readonly options: PodsRunnerOptions,
    private readonly slices: Informer<EndpointSlice>,
  ) {
    this.#versions = new PodVersions(slices, options.deployments);
    slices.subscribe(({ namespace }, { before, after }) => {
      const target = { namespace, name: (after ?? before)?.metadata.labels?.[FUNCTION] ?? "" };
      this.#closeSocketsOfLeavingPods(target);
      this.#traffic.get(formatKey(target))?.slots.serveWaiters();
    });
  }

  static async start(options: PodsRunnerOptions): Promise<PodsRunner> {
    const { store, signal, log } = options;
    return new PodsRunner(
      options,
      await Informer.start(store, EndpointSlices, { labels: inRole("serve"), signal, log }),
    );
  }

  async call(target: ObjectKey, call: InvokeRequest): Promise<InvokeResult> {
    const traffic = this.#trafficOf(target);
    traffic.calls++;
    call.headers.set(CALL_HEADER, formatKey(target));
    const leave = (): void => {
      traffic.calls--;
      traffic.isNoteDue = true;
    };
    try {
      const result = await this.#deliver(target, call, traffic);
      void Promise.resolve(result.settled ?? result.ended).then(leave);
      return result;
    } catch (error) {
      leave();
      if (isProblem(error, "not_found")) return failed(404, say("not_deployed", { name: target.name }));
      throw error;
    }
  }

  async #deliver(target: ObjectKey, call: InvokeRequest, traffic: Traffic): Promise<InvokeResult> {
    // The wait for a slot has its own limit, and says nothing of how long a pod takes to start.
    let wakingMs = 0;
    for (let tries = 0; ; tries++) {
      const { address, release } = await traffic.slots.acquire(call);
      const started = performance.now();
      const isReady = this.#reachablePods(target, traffic).some(({ conditions }) => conditions?.ready);
      const version = address ? this.#versions.at(target, address) : undefined;
      const answer =
        address && (await holdingSlot(call, release, (it) => this.#send(target, address, it, traffic)));
      if (answer) return { ...answer, version, coldStart: tries > 0 || !isReady };

      if (!isReady) await this.#wake(target, traffic);
      const cause = await this.#whyGiveUp(target, traffic, wakingMs + performance.now() - started);
      if (cause) return failed(503, cause);
      await pause(KNOCK_MS, call.signal);
      wakingMs += performance.now() - started;
    }
  }

  async #whyGiveUp(target: ObjectKey, traffic: Traffic, waitedMs: number): Promise<string | undefined> {
    if (waitedMs < USUAL_WAKE_MS) return undefined;
    const failure = await this.#diagnose(target, traffic);
    if (waitedMs <= WAKE_MS) return failure?.lasts ? failure.cause : undefined;
    const code = traffic.unreachable.size > 0 ? "pod_node_lost" : "no_pod_started";
    return failure?.cause ?? say(code, { seconds: WAKE_MS / 1000 });
  }

  /** A pod listens only once it has loaded, so one that is starting is tried without waiting for its probe. */
  #addressesOf(target: ObjectKey, traffic: Traffic): string[] {
    const reachable = this.#reachablePods(target, traffic);
    const ready = reachable.filter(({ conditions }) => conditions?.ready);
    return (ready.length > 0 ? ready : reachable).flatMap(({ addresses }) => addresses[0] ?? []);
  }

  #reachablePods(target: ObjectKey, { unreachable }: Traffic): Endpoints {
    return this.#stayingPods(target).filter(({ addresses: [address = ""] }) => !unreachable.has(address));
  }

  #stayingPods(target: ObjectKey): Endpoints {
    return endpointsOf(this.slices, target).filter(({ conditions }) => !conditions?.terminating);
  }

  /** A pod serves for a few seconds after it is told to end, whether by a redeploy, the autoscaler or a drain. */
  #closeSocketsOfLeavingPods(target: ObjectKey): void {
    const sockets = this.#traffic.get(formatKey(target))?.sockets;
    if (!sockets?.size) return;
    const staying = new Set(this.#stayingPods(target).flatMap(({ addresses }) => addresses));
    for (const [socket, address] of sockets) if (!staying.has(address)) socket.close(REPLACED);
  }

  #track(target: ObjectKey, socket: FunctionSocket, address: string): void {
    const { sockets } = this.#trafficOf(target);
    sockets.set(socket, address);
    void socket.closed.then(() => sockets.delete(socket));
    // The pod may have begun to leave during the handshake.
    this.#closeSocketsOfLeavingPods(target);
  }

  /** Answers with nothing if the call may be sent again. */
  async #send(
    target: ObjectKey,
    address: string,
    call: InvokeRequest,
    traffic: Traffic,
  ): Promise<InvokeResult | undefined> {
    try {
      const result = await callPod({ address, port: PORT }, call, this.#capacityOf(target).timeoutMs);
      if (result?.socket) this.#track(target, result.socket, address);
      return result;
    } catch (error) {
      if (isPeerLost(error)) traffic.unreachable.add(address);
      call.signal?.throwIfAborted();
      if (isUnsent(error)) return undefined;
      if (isPeerLost(error)) return failed(502, say("pod_lost_during_call"));
      if (isProblem(error)) return failed(error.status, error.message);
    }
    return this.#explainCrash(target, call, traffic);
  }

  /** The kubelet takes a moment to say why a container ended. */
  async #explainCrash(target: ObjectKey, call: InvokeRequest, traffic: Traffic): Promise<InvokeResult> {
    for (let tries = 0; tries < EXPLAIN_TRIES; tries++) {
      await pause(LOOK_MS, call.signal);
      const failure = await this.#diagnose(target, traffic);
      if (failure) return { ...failed(502, failure.cause), crashed: true };
    }
    return { ...failed(502, say("process_ended_during_call")), crashed: true };
  }

  #capacityOf(target: ObjectKey): Capacity {
    return capacityOf(this.options.deployments.get(workloadKey(target)));
  }

  /** However many calls wait, the cluster is asked once a second. */
  #wake(target: ObjectKey, traffic: Traffic): Promise<void> {
    if (!traffic.waking) {
      const needed = Math.max(traffic.slots.takeMostNeeded(), new Set(traffic.sockets.values()).size);
      traffic.waking = noteCall(this.options.store, workloadKey(target), needed);
      setTimeout(() => delete traffic.waking, LOOK_MS).unref();
    }
    return traffic.waking;
  }

  #scaleTo(target: ObjectKey, traffic: Traffic, replicas: number): void {
    const { store, deployments, log } = this.options;
    const present = deployments.get(workloadKey(target))?.spec.replicas ?? 0;
    if (traffic.isScaling || replicas <= present) return;
    traffic.isScaling = true;
    // The calls of a burst that arrive during this write are counted in the next.
    void noteCall(store, workloadKey(target), replicas)
      .catch((err) => log.debug({ err, ...target }, "Could not add pods"))
      .then(() => pause(SCALE_PAUSE_MS))
      .then(() => {
        delete traffic.isScaling;
        traffic.slots.serveWaiters();
      });
  }

  #diagnose(target: ObjectKey, traffic: Traffic): Promise<PodFailure | undefined> {
    if (!traffic.diagnosing) {
      traffic.diagnosing = diagnosePods(this.options.store, target).catch(() => undefined);
      setTimeout(() => delete traffic.diagnosing, LOOK_MS / 2).unref();
    }
    return traffic.diagnosing;
  }

  #trafficOf(target: ObjectKey): Traffic {
    return this.#traffic.getOrInsertComputed(formatKey(target), () => {
      const unreachable = new UnreachablePods({
        isListed: (address) =>
          this.#traffic.get(formatKey(target)) === traffic &&
          this.#stayingPods(target).some(({ addresses }) => addresses.includes(address)),
        isReachable: (address) => canReach({ address, port: PORT }),
        onChange: () => slots.serveWaiters(),
      });
      const slots: PodSlots = new PodSlots({
        capacity: () => this.#capacityOf(target),
        addresses: () => this.#addressesOf(target, traffic),
        unreachable,
        demand: () => traffic.calls - traffic.sockets.size,
        ping: (address) =>
          pingPod({ address, port: PORT }, this.#capacityOf(target).timeoutMs).catch(
            (error) => isPeerLost(error) && unreachable.add(address),
          ),
        scaleTo: (replicas) => this.#scaleTo(target, traffic, replicas),
      });
      const traffic: Traffic = { calls: 0, sockets: new Map(), slots, unreachable, isNoteDue: true };
      void this.#keepAwake(target, traffic);
      return traffic;
    });
  }

  /** Off the request's path, so that a function that is up goes on answering while the API server is away. */
  async #keepAwake(target: ObjectKey, traffic: Traffic): Promise<void> {
    const { deployments, idleMs, signal, log } = this.options;
    while ((traffic.calls > 0 || traffic.isNoteDue) && !signal.aborted) {
      traffic.isNoteDue = false;
      await this.#wake(target, traffic).catch((err) =>
        log.debug({ err, ...target }, "Could not note a call"),
      );
      await pause(
        idleMsOf(deployments.get(workloadKey(target)), idleMs) / NOTES_PER_IDLE_PERIOD,
        signal,
      ).catch(() => {});
    }
    this.#traffic.delete(formatKey(target));
  }
}

/** The cause is for the owner alone. */
function failed(status: number, failure: string): InvokeResult {
  return { response: Response.json({ error: say("function_failed") }, { status }), failure };
}
