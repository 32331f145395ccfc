// Passes messages between a caller's WebSocket and the function's. The slower side sets the pace of each direction.
import { ABNORMAL_CLOSURE, type FunctionSocket, NO_STATUS } from "#invocation/function-socket.ts";

/** The gateway's answer when the function has taken a WebSocket. The listener then upgrades the connection. */
export class Upgrade {
  constructor(
    readonly headers: Headers,
    readonly socket: FunctionSocket,
  ) {}
}

const BUFFERED_BYTES = 64 * 1024;
/** A caller that answers no ping for this long is taken to have gone. */
const IDLE_SECONDS = 120;

export function bridge(maxMessageBytes: number): Bun.WebSocketHandler<FunctionSocket> {
  return {
    maxPayloadLength: maxMessageBytes,
    idleTimeout: IDLE_SECONDS,
    // Past a limit Bun would drop messages. Pausing the function bounds the buffer instead.
    backpressureLimit: 0,

    open(caller) {
      const { connection, closed } = caller.data;
      connection.on("message", (message: Buffer, isBinary) => {
        const sent = isBinary ? caller.sendBinary(message) : caller.sendText(message.toString());
        if (sent < 0) connection.pause();
      });
      connection.resume();
      void closed.then(({ code, reason }) => {
        caller.resume();
        caller.close(code === NO_STATUS ? undefined : code, reason);
      });
    },

    message(caller, message) {
      const { connection } = caller.data;
      connection.send(message, () => {
        if (connection.bufferedAmount <= BUFFERED_BYTES) caller.resume();
      });
      if (connection.bufferedAmount > BUFFERED_BYTES) caller.pause();
    },

    drain(caller) {
      if (caller.getBufferedAmount() <= BUFFERED_BYTES) caller.data.connection.resume();
    },

    close(caller, code, reason) {
      caller.data.close({ code: code || ABNORMAL_CLOSURE, reason });
    },
  };
}
