// Fission's router stops sending a body when the answer begins, and then drops the connection.
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";

/**
 * Keeps what is written until the whole request has arrived. Only from the first write is the body read ahead of the app,
 * so an upload that is answered at its end still streams.
 */
export function holdAnswer(request: IncomingMessage): void {
  const { socket, headers, push } = request;
  if (!Number(headers["content-length"])) return;
  const { write } = socket;
  const held: Parameters<Socket["write"]>[] = [];
  socket.write = ((...chunk: Parameters<Socket["write"]>) => {
    held.push(chunk);
    socket.resume();
    return true;
  }) as Socket["write"];
  // An app that never reads gets no event at the body's end.
  request.push = (bytes) => {
    if (bytes === null) {
      socket.write = write;
      for (const chunk of held.splice(0)) socket.write(...chunk);
    }
    return push.call(request, bytes) || held.length > 0;
  };
}
