// Logs by request on a cluster with Fission. docs/compatibility.md has the settings.
import { afterAll, beforeAll, setDefaultTimeout } from "bun:test";
import { logsSuite } from "../logs/cluster.suite.ts";
import { Service } from "./service.ts";

setDefaultTimeout(600_000);

const service = new Service({});
beforeAll(() => service.start());
afterAll(() => service.stop());

logsSuite(() => service.signUp());
