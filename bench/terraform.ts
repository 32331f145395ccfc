// 100 simple functions on a real API server, against the same Fission objects as kubernetes_manifest.

import { join } from "node:path";
import { setUpTerraform } from "#app/terraform-setup.ts";
import { Environments, Functions, HttpTriggers, Packages } from "#backends/fission/objects/kinds.ts";
import type { Kind, ObjectStore } from "#store/store.ts";
import { ControlPlane } from "#test/control-plane.ts";
import { scratchDirectory } from "#test/files.ts";
import { Terraform } from "#test/terraform.ts";
import { type Figure, median, milliseconds, timed } from "./figures.ts";

const COUNT = Number(process.env.BENCH_FUNCTIONS ?? 100);

function ourWorkspace(variables: Record<string, string>): Terraform {
  const terraform = new Terraform("terraform");
  const home = scratchDirectory();
  setUpTerraform({ file: (name: string) => join(home, name) }, { endpoint: "", token: "" });
  Object.assign(terraform.environment, variables, { TF_CLI_CONFIG_FILE: join(home, "terraformrc") });
  for (let index = 0; index < COUNT; index++)
    terraform.write({ [`code/${index}/index.js`]: `module.exports = () => "Hello from ${index}";` });
  terraform.write({
    "main.tf": `terraform {
      required_providers {
        fission = { source = "terraform.local/sless/fission" }
      }
    }
    resource "fission_simple_function" "f" {
      count    = ${COUNT}
      name     = "f\${count.index}"
      runtime  = "nodejs"
      code_dir = "code/\${count.index}"
      url      = "/f\${count.index}"
    }`,
  });
  return terraform;
}

/** What our provider stored, but for each function's Secret, which the peer is spared. */
async function manifestsOf(store: ObjectStore, from: string, to: string): Promise<object> {
  const manifests = {};
  for (const kind of [Environments, Packages, Functions, HttpTriggers] as Kind[]) {
    for (const { metadata, spec } of (await store.list(kind, { namespace: from })).items) {
      const manifest = {
        apiVersion: kind.apiVersion,
        kind: kind.kind,
        metadata: { namespace: to, name: metadata.name },
        spec,
      };
      manifests[`${kind.plural}-${metadata.name}`] = { manifest };
    }
  }
  return manifests;
}

function peerWorkspace(kubeconfig: string, manifests: object): Terraform {
  const terraform = new Terraform("terraform");
  terraform.environment.KUBE_CONFIG_PATH = kubeconfig;
  terraform.write({ "main.tf.json": JSON.stringify({ resource: { kubernetes_manifest: manifests } }) });
  return terraform;
}

export async function* terraform(): AsyncGenerator<Figure> {
  await using plane = await new ControlPlane().start();
  const [own, other] = [await plane.namespace(), await plane.namespace()];
  const ours = ourWorkspace(own.variables);
  await ours.succeed("init");
  const ourApply = await timed(() => ours.apply());

  const peer = peerWorkspace(
    plane.kubeconfigPath,
    await manifestsOf(plane.store, own.namespace, other.namespace),
  );
  const { BENCH_PLUGIN_DIR: plugins } = process.env;
  await peer.succeed("init", ...(plugins ? [`-plugin-dir=${plugins}`] : []));
  const against = (work: string, [own, theirs]: number[], atLeast: number): Figure => ({
    work: `${work} of ${COUNT} functions, against kubernetes_manifest`,
    detail: `${milliseconds(own)} against ${milliseconds(theirs)}`,
    value: theirs / own,
    unit: "× faster",
    goal: { atLeast },
  });
  yield against("First apply", [ourApply, await timed(() => peer.apply())], 20);

  // The peer's plan takes minutes, in which the machine's speed may change, so ours is timed on both sides of it.
  const timeOurs = (): Promise<number[]> =>
    Array.fromAsync({ length: 5 }, () => timed(() => ours.expectEmptyPlan()));
  const [before, theirs, after] = [
    await timeOurs(),
    await timed(() => peer.expectEmptyPlan()),
    await timeOurs(),
  ];
  yield against("No-change plan", [median([...before, ...after]), theirs], 50);
}
