// Logs by request on a cluster with Fission. docs/compatibility.md has the settings.
import { logsSuite } from "../logs/cluster.suite.ts";
import { sharedService } from "./service.ts";

const service = sharedService();

logsSuite(() => service.signUp());
