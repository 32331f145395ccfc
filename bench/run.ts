/** `npm run bench [-- NAME…]`. docs/performance.md has the method, and what each part needs. */

import { cpus } from "node:os";
import { join } from "node:path";
import { slessExecutable } from "#app/assets.ts";
import { removeScratch, repositoryRoot } from "#test/files.ts";
import { inCluster } from "../test/cluster/in-cluster.ts";
import { withPackages } from "../test/cluster/pods/packages.ts";
import { appStarts, apps } from "./apps.ts";
import { connections } from "./connections.ts";
import { edits } from "./edits.ts";
import { report } from "./figures.ts";
import { fission } from "./fission.ts";
import { functions } from "./functions.ts";
import { gateway } from "./gateway.ts";
import { keys } from "./keys.ts";
import { logIds } from "./log-ids.ts";
import { logs } from "./logs.ts";
import { neighbours } from "./neighbours.ts";
import { privateNetwork } from "./private-network.ts";
import { queues } from "./queues.ts";
import { scale } from "./scale.ts";
import { scaleOut } from "./scale-out.ts";
import { starts } from "./starts.ts";
import { terraform } from "./terraform.ts";

process.on("exit", removeScratch);

const parts = {
  gateway,
  apps,
  "app-starts": appStarts,
  edits,
  keys,
  "log-ids": logIds,
  logs,
  queues,
  connections,
  starts,
  "private-network": privateNetwork,
  scale,
  "scale-out": scaleOut,
  functions,
  neighbours,
  terraform,
  fission,
};
const everything = [...Object.keys(parts), "pods"];
const names =
  process.argv.length > 2 ? process.argv.slice(2) : everything.filter((name) => name !== "fission");
const unknown = names.find((name) => !everything.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${everything.join(", ")}.`);

for (const targets of [[], ["sless"]])
  await Bun.$`${process.execPath} ${join(repositoryRoot, "scripts/build.ts")} ${targets}`;
process.env.SLESS_TEST_EXECUTABLE = slessExecutable;
console.log(`${cpus().length} × ${cpus()[0].model}`);

for (const name of names) {
  if (name === "pods") {
    const status = await inCluster([process.execPath, join(import.meta.dir, "pods.ts")], {
      environment: await withPackages(),
    });
    if (status !== 0) process.exitCode = 1;
  } else for await (const figure of parts[name]()) if (!report(figure)) process.exitCode = 1;
}
process.exit();
