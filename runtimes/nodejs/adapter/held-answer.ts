// Fission's router stops sending a body when the answer begins, and then drops the connection.
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { hasBody } from "./body.ts";

/** The router reads once more after a body's last byte, and an answer that beats that read is cut off too. */
const ROUTER_PAUSE_MS = 2;

/**
 * Keeps what is written until the whole request has arrived. Only from the first write is the body read ahead of the app,
 * so an upload that is answered at its end still streams.
 */
export function holdAnswer(request: IncomingMessage): void {
  if (!hasBody(request)) return;
  const { socket, push } = request;
  const { write } = socket;
  const held: Parameters<Socket["write"]>[] = [];
  socket.write = ((...chunk: Parameters<Socket["write"]>) => {
    held.push(chunk);
    socket.resume();
    return false;
  }) as Socket["write"];
  function release(): void {
    socket.write = write;
    socket.cork();
    const hasRoom = held.splice(0).map((chunk) => socket.write(...chunk));
    socket.uncork();
    if (hasRoom.at(-1)) socket.emit("drain");
  }
  // An app that never reads gets no event at the body's end.
  request.push = (bytes) => {
    if (bytes === null) setTimeout(release, ROUTER_PAUSE_MS);
    return push.call(request, bytes) || held.length > 0;
  };
}
