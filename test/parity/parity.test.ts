// The parity suite on the local engine. It also runs on the pods driver.
import { afterAll, beforeAll } from "bun:test";
import { RabbitMq, rabbitMqTools } from "#test/rabbitmq.ts";
import { Server, type Tenant } from "#test/server.ts";
import { describeWith } from "#test/tools.ts";
import { paritySuite } from "./parity.suite.ts";

describeWith(
  ["terraform", "python3", "go", "cc", "php", "ruby", "dancer2", "twiggy", ...rabbitMqTools],
  "parity on one machine",
  () => {
    const broker = new RabbitMq();
    const server = new Server({ SLESS_RABBITMQ_URL: broker.url, MAX_FUNCTIONS_PER_USER: "30" });
    beforeAll(() => Promise.all([broker.start(), server.start()]));
    afterAll(async () => {
      await server.stop();
      await broker.stop();
    });

    const leftovers = async (tenant: Tenant) => [
      ...(await tenant.stored()),
      ...new Bun.Glob(`uploads/${tenant.namespace}/**`).scanSync(server.dataDirectory),
    ];
    paritySuite({ driver: "local", newTenant: () => server.tenant(), leftovers });
  },
);
