import { describeWith } from "#test/tools.ts";
import { MachineSite } from "./machine-site.ts";
import { upgradeSuite } from "./upgrade.suite.ts";

describeWith(["git", "terraform"], "a data directory of release 0.1.20", () => {
  upgradeSuite(new MachineSite());
});
