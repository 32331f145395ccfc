import { expect, test } from "bun:test";
import { freePorts } from "./ports.ts";

const listenOn = (port) => Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } });

test("a port is given out once, and never by the system too", () => {
  const reserved = new Set(freePorts(200));
  expect(reserved.size).toBe(200);
  const picked = Array.from({ length: 1000 }, () => {
    using listener = listenOn(0);
    return listener.port;
  });
  expect(picked.filter((port) => reserved.has(port))).toEqual([]);
});

test("a port that is in use is passed over", () => {
  const [port] = freePorts(1);
  using _listener = listenOn(port);
  // This is a worker's whole share, so the count comes round to that port.
  expect(freePorts(3000)).not.toContain(port);
});
