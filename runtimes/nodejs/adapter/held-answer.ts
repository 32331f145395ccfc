// Fission's router stops sending a body when the answer begins, and then drops the connection.
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { hasBody } from "./body.ts";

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
  // An app that never reads gets no event at the body's end.
  request.push = (bytes) => {
    if (bytes === null) {
      socket.write = write;
      const hasRoom = held.splice(0).map((chunk) => socket.write(...chunk));
      if (hasRoom.at(-1)) socket.emit("drain");
    }
    return push.call(request, bytes) || held.length > 0;
  };
}
