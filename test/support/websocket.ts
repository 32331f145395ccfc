import { on } from "node:events";
import { text } from "node:stream/consumers";
import { WebSocket } from "ws-node";

/** Opens a WebSocket at an http URL. A refusal rejects with its `status` and `body`. */
export async function connect(url: string, { protocols = [], ...options } = {}) {
  const socket = new WebSocket(url, protocols, options);
  const messages = on(socket, "message", { close: ["close"] });
  const closed = new Promise<string>((resolve) =>
    socket.once("close", (code, reason) => resolve(`${code} ${reason}`)),
  );
  let headers: Record<string, string | string[]>;
  await new Promise((resolve, reject) => {
    socket.on("error", reject).once("open", resolve);
    socket.once("upgrade", (message) => {
      headers = message.headers;
    });
    socket.once("unexpected-response", async (request, message) => {
      reject({ status: message.statusCode, body: await text(message) });
      request.destroy();
    });
  });
  /** The next message: text, or else bytes. */
  const next = async () => {
    const { done, value } = await messages.next();
    if (done) throw new Error(`The socket was closed: ${await closed}`);
    return value[1] ? value[0] : value[0].toString();
  };
  return { socket, headers, closed, next, [Symbol.dispose]: () => socket.terminate() };
}
