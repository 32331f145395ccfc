// The parity suite on the local engine. It also runs on the pods driver.
import { sharedServer, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { paritySuite } from "./parity.suite.ts";

describeWith(
  ["terraform", "python3", "go", "cc", "php", "ruby", "dancer2", "twiggy"],
  "parity on one machine",
  () => {
    const server = sharedServer({ MAX_FUNCTIONS_PER_USER: "30" });

    const leftovers = async (tenant: Tenant) => [
      ...(await tenant.stored()),
      ...new Bun.Glob(`uploads/${tenant.namespace}/**`).scanSync(server.dataDirectory),
    ];
    paritySuite({ driver: "local", newTenant: () => server.tenant(), leftovers });
  },
);
