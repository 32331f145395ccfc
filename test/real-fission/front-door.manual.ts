// WebSockets, streams and CORS through Fission's router. docs/compatibility.md has the settings.
import { describe, test } from "bun:test";
import { HttpTriggers } from "#backends/fission/objects/kinds.ts";
import { modify } from "#store/writes.ts";
import { eventually } from "#test/eventually.ts";
import { plainFunction } from "#test/plain-function.ts";
import { corsHandlers, corsTest, expectCors } from "../front-door/cors.suite.ts";
import { httpSuite } from "../front-door/http.suite.ts";
import { webSocketsSuite } from "../front-door/websockets.suite.ts";
import { DEPLOY_MS } from "../styles/apps.suite.ts";
import { sharedService } from "./service.ts";

const service = sharedService();
const signUp = () => service.signUp();

// Fission drains a pod that it has reaped for at least 30 s more.
describe("WebSockets", () => webSocketsSuite({ signUp, reapedAfterSec: 50 }));
describe("HTTP", () => httpSuite({ signUp, passesBodiesOn: false }));

describe("CORS", () => {
  for (const [language, , code] of corsHandlers) corsTest(signUp, language, code);

  test(
    "a plain function's own answers arrive",
    async () => {
      const tenant = await signUp();
      await plainFunction(
        tenant,
        `module.exports = async ({ request: { headers, method } }) => ({ status: 200, body: method, headers: {
      "Access-Control-Allow-Origin": headers.origin, "Access-Control-Allow-Methods": headers["access-control-request-method"] ?? "none" } });`,
      );
      await modify(tenant.store, HttpTriggers, tenant.key("plain"), ({ spec }) => {
        spec.methods = ["PUT", "OPTIONS"];
      });
      await eventually(() => expectCors(`${service.url}/fn/${tenant.namespace}/p`), 120_000);
    },
    DEPLOY_MS,
  );
});
