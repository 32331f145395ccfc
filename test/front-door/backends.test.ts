// The suites that every backend runs, on the local engine. They also run on the pods driver and, by hand, on Fission.
import { describe } from "bun:test";
import { sharedServer } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { httpSuite } from "./http.suite.ts";
import { webSocketsSuite } from "./websockets.suite.ts";

const server = sharedServer();
const signUp = () => server.tenant();

describeWith(["python3"], "on one machine", () => {
  describe.concurrent("side by side", () => {
    webSocketsSuite({ signUp, reapedAfterSec: 7 });
    httpSuite({ signUp, passesBodiesOn: true });
  });
});
