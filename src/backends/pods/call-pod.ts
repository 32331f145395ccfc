import { once } from "node:events";
import { connect, isIPv6 } from "node:net";
import { takeNotes, workOutcome } from "#invocation/adapter-notes.ts";
import { CallTimer } from "#invocation/call-timer.ts";
import { CONNECT_TIMEOUT_MS, callOverHttp, type HttpResult } from "#invocation/http-call.ts";
import type { InvokeRequest, InvokeResult } from "#invocation/runner.ts";
import { isPeerLost, limitConnecting } from "#support/dead-peers.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { CALL_HEADER } from "./contract.ts";

const MISDIRECTED = 421;

interface PodAddress {
  address: string;
  port: number;
}

function originOf({ address, port }: PodAddress): string {
  return `http://${isIPv6(address) ? `[${address}]` : address}:${port}`;
}

/** The pod's kernel answers this, however busy its process is. */
export async function canReach({ address, port }: PodAddress): Promise<boolean> {
  const socket = connect(port, address);
  limitConnecting(socket, CONNECT_TIMEOUT_MS);
  try {
    await once(socket, "connect");
    return true;
  } catch (error) {
    return !isPeerLost(error);
  } finally {
    socket.destroy();
  }
}

/** A pod's server answers this itself, where it takes calls. */
export async function pingPod(pod: PodAddress, timeoutMs: number): Promise<void> {
  const request = {
    method: "GET",
    path: "/health",
    headers: new Map(),
    signal: AbortSignal.timeout(timeoutMs),
  };
  const { response } = await callOverHttp(new URL(request.path, originOf(pod)), request);
  await response.bytes();
}

/** Sends a call to one pod. It returns nothing if another function's pod has that address now. */
export async function callPod(
  pod: PodAddress,
  call: InvokeRequest,
  timeoutMs: number,
): Promise<InvokeResult | undefined> {
  const timeout = new AbortController();
  const timer = new CallTimer(call.body, timeoutMs, () =>
    timeout.abort(new Problem("timeout", coded("call_timed_out", { seconds: timeoutMs / 1000 }))),
  );
  const signal = call.signal ? AbortSignal.any([call.signal, timeout.signal]) : timeout.signal;
  const origin = originOf(pod);
  const followUp = async (request: InvokeRequest, ended: HttpResult["ended"]): Promise<Headers> => {
    await ended;
    request.headers.set(CALL_HEADER, call.headers.get(CALL_HEADER) ?? "");
    const { response } = await callOverHttp(new URL(origin), { ...request, signal: timeout.signal }).catch(
      (error) => Promise.reject(timeout.signal.reason ?? error),
    );
    return response.headers;
  };
  try {
    const result = await callOverHttp(new URL(origin + call.path), { ...call, signal });
    const { thrown, awaitWork } = takeNotes(result.response.headers);
    const settled = awaitWork && workOutcome(followUp(awaitWork, result.ended));
    // Of a WebSocket only the handshake has a timeout.
    void Promise.resolve(result.socket ? undefined : (settled ?? result.ended)).then(() => timer.stop());
    if (!(await isMisdirected(result))) return { ...result, thrown, settled };
  } catch (error) {
    timer.stop();
    throw timeout.signal.reason ?? error;
  }
  return undefined;
}

/** A pod that has taken over another's address says so with no body, unlike most apps that use this status. */
async function isMisdirected({ response, ended }: HttpResult): Promise<boolean> {
  return response.status === MISDIRECTED && !ended && (await response.clone().text()) === "";
}
