// Versions and rollouts on a cluster with Fission. docs/compatibility.md has the settings.
import { test } from "bun:test";
import { failedCodeSuite } from "../shipping/failed-code.suite.ts";
import { rolloutScenario } from "../shipping/rollouts.suite.ts";
import { versionsSuite } from "../shipping/versions.suite.ts";
import { sharedService } from "./service.ts";

const service = sharedService();

failedCodeSuite({ newTenant: () => service.signUp(), leftovers: (tenant) => tenant.stored() });
versionsSuite({ newTenant: () => service.signUp(), leftovers: (tenant) => tenant.stored() });

test.each([
  ["with no crash", [service.url], async () => {}],
  ["through kill -9", [], () => service.crash()],
])("rollouts under load, %s", async (_, survivors, crash) => {
  await rolloutScenario({ tenant: await service.signUp(), urls: [service.url], survivors, crash }, "fission");
});
