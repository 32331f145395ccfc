// The sless API's driver suite on a cluster with Fission.
import { driverSuite } from "../controller/driver.suite.ts";
import { sharedService } from "./service.ts";

const service = sharedService();

driverSuite({ newTenant: () => service.signUp(), leftovers: (tenant) => tenant.stored() });
