import type { Principal } from "#auth/principal.ts";
import type { Route } from "#functions/route.ts";
import { accessTo, mayStillInvoke } from "#gateway/steps/access.ts";
import type { FunctionSource } from "#invocation/function-index.ts";
import { type Closure, type FunctionSocket, REPLACED } from "#invocation/function-socket.ts";
import type { ObjectKey } from "#store/store.ts";
import { say } from "#support/messages/index.ts";

export interface OpenSocketsOptions {
  functions: FunctionSource;
  isSuspended(namespace: string): boolean;
}

/** What was true when a socket was let through. */
export interface Admission {
  route: Route;
  /** Set unless the route was public. */
  caller?: Principal;
  target: ObjectKey;
  /** The workload of the version that has the socket, unless that is the live one. */
  aside?: string;
  revision: string | undefined;
  /** Whether its host and its path still lead to this route. */
  isRouted(): boolean;
}

const CHECK_MS = 500;
const GOING_AWAY: Closure = { code: 1001, reason: say("server_stopping") };
const WITHDRAWN: Closure = { code: 1008, reason: say("connection_no_longer_taken") };

/** A socket outlives the checks of its handshake, so they are repeated while it is open. */
export class OpenSockets {
  readonly #open = new Map<FunctionSocket, Admission>();
  #timer?: Timer;
  #isStopping = false;

  constructor(private readonly options: OpenSocketsOptions) {}

  add(socket: FunctionSocket, admission: Admission): void {
    this.#open.set(socket, admission);
    this.#timer ??= setInterval(() => this.#check(), CHECK_MS).unref();
    void socket.closed.then(() => this.#open.delete(socket));
    if (this.#isStopping) socket.close(GOING_AWAY);
  }

  /** Also closes those that open from now on. */
  closeAll(): void {
    this.#isStopping = true;
    for (const socket of this.#open.keys()) socket.close(GOING_AWAY);
  }

  #check(): void {
    for (const [socket, admission] of this.#open) {
      const closure = this.#closureFor(admission);
      if (closure) socket.close(closure);
    }
    if (this.#open.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #closureFor({ route, caller, target, aside, revision, isRouted }: Admission): Closure | undefined {
    const { functions, isSuspended } = this.options;
    const fn = functions.get(target);
    const access = accessTo(functions, route);
    const isAllowed =
      access === "public" || (access === "private" && caller && mayStillInvoke(caller, target.name));
    if (!isAllowed || fn?.isOff || isSuspended(target.namespace) || !isRouted()) return WITHDRAWN;
    if (aside && !fn?.serving?.shares.some(({ workload }) => workload === aside)) return REPLACED;
    return (aside ? functions.get({ ...target, name: aside }) : fn)?.revision === revision
      ? undefined
      : REPLACED;
  }
}
