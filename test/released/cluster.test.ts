import { controlPlaneTools } from "#test/control-plane.ts";
import { postgresTools } from "#test/postgres.ts";
import { describeWith } from "#test/tools.ts";
import { ClusterSite } from "./cluster-site.ts";
import { upgradeSuite } from "./upgrade.suite.ts";

describeWith(
  ["git", "terraform", "helm", ...controlPlaneTools, ...postgresTools],
  "a cluster and a database of release 0.1.20",
  () => upgradeSuite(new ClusterSite()),
);
