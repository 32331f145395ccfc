// The registry and S3 are reached through this proxy, so that a test can fail the requests of one tenant.
import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import { pipeline } from "node:stream";

/** It may change the request's headers. A status answers in the server's place. */
export type Fault = (request: IncomingMessage) => number | undefined;

const faults = new Set<{ text: string; fault: Fault }>();

/** Applies to the requests whose URL has this text, until it is disposed of. */
export function injectFault(text: string, fault: Fault) {
  const entry = { text, fault };
  faults.add(entry);
  return { [Symbol.dispose]: () => void faults.delete(entry) };
}

/** Answers with the port at which it listens. */
export async function startProxy(target: string, listen: { host: string; port: number }) {
  const server = createServer((incoming, outgoing) => {
    const { url, method, headers } = incoming;
    const status = [...faults].map(({ text, fault }) => url.includes(text) && fault(incoming)).find(Boolean);
    if (status) return void incoming.resume().on("end", () => outgoing.writeHead(status).end());
    const passed = request(new URL(url, target), { method, headers, agent: false }, (answer) =>
      pipeline(answer, outgoing.writeHead(answer.statusCode, answer.headers), () => {}),
    );
    pipeline(
      incoming,
      passed.on("error", () => outgoing.destroy()),
      () => {},
    );
  });
  await once(server.unref().listen(listen), "listening");
  return server.address().port;
}
