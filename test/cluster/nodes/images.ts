import { join } from "node:path";
import { requiredValues } from "#test/chart.ts";
import { cachedFolder } from "#test/files.ts";
import { REGISTRY } from "../harness/layout.ts";
import { crane, PRIVATE_REGISTRY, publishDriverImages } from "../pods/images.ts";
import { interpreterLayers, layerOf } from "../pods/layers.ts";
import { publishBuiltServer, publishServerImage } from "../surroundings.ts";

export const RELEASED_TAG = "released";
export const RELEASED_BASE = `${PRIVATE_REGISTRY}/base-nodejs:${RELEASED_TAG}`;

/** It shares Node's layer with today's, so that a node pulls that once. */
async function publishReleasedBase(checkout: string) {
  const { assembleBaseImages } = await import(join(checkout, "scripts", "base-images.ts"));
  const contents = await cachedFolder("released-base-images", assembleBaseImages);
  const layers = await Promise.all([
    ...interpreterLayers.nodejs(),
    layerOf("released", { "/opt/sless": join(contents, "nodejs") }),
  ]);
  await crane(
    ...["mutate", `${REGISTRY}/busybox:1`, `--tag=${RELEASED_BASE}`, `--append=${layers.join()}`],
    ...["--entrypoint=/opt/sless/serve", "--user=65532:65532"],
  );
}

/** Those of today, and those of release 0.1.20 from the folder of `releasedPrograms`. */
export async function publishImages(checkout: string) {
  const { repository } = requiredValues.image;
  await Promise.all([
    publishDriverImages(["nodejs"]).then(() => publishReleasedBase(checkout)),
    publishBuiltServer(`${repository}:${RELEASED_TAG}`, checkout, join(checkout, "sless")),
    publishServerImage(repository),
  ]);
}
