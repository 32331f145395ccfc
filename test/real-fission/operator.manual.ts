// The fission driver on a cluster that has real Fission. docs/compatibility.md says how to run it.
import { afterAll, beforeAll, setDefaultTimeout } from "bun:test";
import { scratchDirectory } from "#test/files.ts";
import { spawnSless } from "#test/server.ts";
import { driverSuite } from "../controller/driver.suite.ts";
import { Service } from "./service.ts";

const KUBECONFIG = process.env.SLESS_CONFORMANCE_OPERATOR_KUBECONFIG;
if (!KUBECONFIG)
  throw new Error(
    "Set SLESS_CONFORMANCE_OPERATOR_KUBECONFIG to a kubeconfig of the operator's service account.",
  );

setDefaultTimeout(600_000);

const uploads = { SLESS_UPLOAD_DIR: scratchDirectory() };
const service = new Service(uploads);
let operator: ReturnType<typeof spawnSless>;

beforeAll(async () => {
  await service.start();
  operator = spawnSless(["operator", "--host", "127.0.0.1"], {
    ...service.settings,
    KUBECONFIG,
    SLESS_PUBLIC_URL: service.url,
    SLESS_METRICS_PORT: "0",
    SLESS_LOG_LEVEL: "warn",
  });
  void Bun.write(Bun.stderr, new Response(operator.stderr));
});

afterAll(async () => {
  await service.stop();
  operator.kill();
});

driverSuite({ newTenant: () => service.signUp(), leftovers: (tenant) => tenant.stored() });
