// A port that the system picked is anybody's again between its release and the start of the server that is to
// bind it. So these ports lie below the system's range, and each worker of a test run has a share of its own.
import { randomInt } from "node:crypto";
import { systemCodeOf } from "#support/problem.ts";

const [LOWEST, SHARES, SHARE_SIZE] = [12_000, 6, 3000];

const first = LOWEST + (Number(process.env.BUN_TEST_WORKER_ID ?? 0) % SHARES) * SHARE_SIZE;
// Two test runs on one machine start at different places.
let offset = randomInt(SHARE_SIZE);

/** Loopback ports on which nothing listens, and nothing will unless the caller starts it. */
export function freePorts(count: number) {
  return Array.from({ length: count }, nextFreePort);
}

function nextFreePort() {
  for (let tried = 0; tried < SHARE_SIZE; tried++) {
    const port = first + (offset++ % SHARE_SIZE);
    try {
      Bun.listen({ hostname: "127.0.0.1", port, exclusive: true, socket: { data() {} } }).stop(true);
      return port;
    } catch (error) {
      if (systemCodeOf(error) !== "EADDRINUSE") throw error;
    }
  }
  throw new Error(`No port is free from ${first} to ${first + SHARE_SIZE - 1}.`);
}
