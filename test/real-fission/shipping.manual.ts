// Versions and rollouts on a cluster with Fission. docs/compatibility.md has the settings.
import { afterAll, beforeAll, setDefaultTimeout, test } from "bun:test";
import { failedCodeSuite } from "../shipping/failed-code.suite.ts";
import { rolloutScenario } from "../shipping/rollouts.suite.ts";
import { versionsSuite } from "../shipping/versions.suite.ts";
import { Service } from "./service.ts";

setDefaultTimeout(600_000);

const service = new Service({});
beforeAll(() => service.start());
afterAll(() => service.stop());

failedCodeSuite({ newTenant: () => service.signUp(), leftovers: (tenant) => tenant.stored() });
versionsSuite({ newTenant: () => service.signUp(), leftovers: (tenant) => tenant.stored() });

test.each([
  ["with no crash", [service.url], async () => {}],
  ["through kill -9", [], () => service.crash()],
])("rollouts under load, %s", async (_, survivors, crash) => {
  await rolloutScenario({ tenant: await service.signUp(), urls: [service.url], survivors, crash }, "fission");
});
