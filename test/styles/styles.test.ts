// The suite of styles on the local engine. It also runs on the pods driver and, by hand, on Fission.
import { beforeAll, describe } from "bun:test";
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { appsSuite } from "./apps.suite.ts";
import { commandLine, slessApi, terraform } from "./doors.ts";
import { handlersSuite } from "./handlers.suite.ts";

const server = sharedServer();
const signUp = () => server.tenant();

describeWith(["python3"], "handler styles on one machine", () => {
  describe("sless deploy", () => {
    handlersSuite(commandLine(signUp));
    appsSuite(commandLine(signUp));
  });

  describe("/v1", () => handlersSuite(slessApi(signUp)));

  describeWith(["terraform"], "fission_simple_function", () => {
    let tenant: Tenant;
    beforeAll(async () => {
      tenant = await signUp();
    });
    const site = () => ({
      baseUrl: `${server.url}/fn/${tenant.namespace}`,
      provider: {},
      variables: tenant.variables,
      stored: () => tenant.stored(),
    });
    handlersSuite(terraform(site));
  });
});
