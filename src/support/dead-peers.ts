// A peer whose node is lost closes nothing. Left to itself, Linux waits two minutes for a connection, a quarter of an
// hour for an acknowledgement, and for ever for an answer.

import { readFile } from "node:fs/promises";
import type { ClientRequest } from "node:http";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { say } from "./messages/index.ts";
import { systemCodeOf } from "./problem.ts";

/** After this much silence the kernel asks the peer's kernel, ten times in ten seconds. A busy process delays no answer. */
const KEEPALIVE_MS = 5000;
/** Each takes twice as long as the one before, and six take about 13 seconds. */
const MOST_RETRANSMISSIONS = 6;
const SWEEP_MS = 2000;

/** No connection came about, so nothing was sent. */
export class ConnectTimeout extends Error {
  constructor(timeoutMs: number) {
    super(say("no_connection", { seconds: timeoutMs / 1000 }));
  }
}

/** Whether the peer's machine is silent or has no route. One that refuses a connection is there. */
export function isPeerLost(error: unknown): boolean {
  return (
    error instanceof ConnectTimeout || /^E(TIMEDOUT|HOSTUNREACH|NETUNREACH)$/.test(systemCodeOf(error) ?? "")
  );
}

/** Fails the request about 15 seconds after its peer has gone, however long a live peer may take to answer. */
export function failIfPeerDies(request: ClientRequest, connectTimeoutMs?: number): void {
  request.once("socket", (socket) => {
    if (connectTimeoutMs && socket.connecting) limitConnecting(socket, connectTimeoutMs);
    socket.setKeepAlive(true, KEEPALIVE_MS);
    watched.set(request, { socket, since: performance.now() });
    request.once("close", () => watched.delete(request));
    if (!isSweeping) void keepSweeping();
  });
}

export function limitConnecting(socket: Socket, timeoutMs: number): void {
  // The timer may fire late, after a stall of this process, and ahead of the news that the socket has connected.
  const expire = (): unknown => socket.connecting && socket.destroy(new ConnectTimeout(timeoutMs));
  const timer = setTimeout(() => setImmediate(expire), timeoutMs);
  const stop = (): void => clearTimeout(timer);
  socket.once("connect", stop).once("close", stop);
}

const watched = new Map<ClientRequest, { socket: Socket; since: number }>();
let isSweeping = false;

async function keepSweeping(): Promise<void> {
  isSweeping = true;
  while (watched.size > 0) await sleep(SWEEP_MS, undefined, { ref: false }).then(sweep);
  isSweeping = false;
}

/** The kernel sends no keepalive while it has unacknowledged data, and Bun cannot set TCP_USER_TIMEOUT. */
async function sweep(): Promise<void> {
  const old = [...watched.values()].filter(({ since }) => performance.now() - since > KEEPALIVE_MS);
  const stalled = old.length > 0 ? await stalledConnections() : new Set();
  for (const { socket } of old) {
    if (!socket.connecting && stalled.has(`${socket.localPort} ${socket.remotePort}`))
      socket.destroy(Object.assign(new Error("write ETIMEDOUT"), { code: "ETIMEDOUT" }));
  }
}

/** Each as its two ports. Only Linux has these tables, and elsewhere there are none. */
async function stalledConnections(): Promise<Set<string>> {
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => readFile(`/proc/net/${name}`, "latin1").catch(() => "")),
  );
  const established = /^ *\d+: \w+:(\w+) \w+:(\w+) 01 \S+ \S+ (\w+)/gm;
  const stalled = new Set<string>();
  for (const [, ...fields] of tables.join("").matchAll(established)) {
    const [local, remote, retransmissions = 0] = fields.map((hex) => Number.parseInt(hex, 16));
    if (retransmissions >= MOST_RETRANSMISSIONS) stalled.add(`${local} ${remote}`);
  }
  return stalled;
}
