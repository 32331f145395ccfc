import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { repositoryRoot, scratchDirectory } from "./files.ts";

export const chartDirectory = join(repositoryRoot, "deploy", "helm", "sless");

/** The least that the chart renders with. */
export const requiredValues = {
  image: { repository: "sless.test/sless" },
  identity: { endpoint: "https://identity.test" },
  database: { existingSecret: "sless-database" },
};

export function chartCrds() {
  const folder = join(chartDirectory, "crds");
  return readdirSync(folder).map((name) => Bun.YAML.parse(readFileSync(join(folder, name), "utf8")));
}

/** Runs Helm in the namespace `sless`, with a home of its own. It sees no cluster but the test cluster. */
export async function helm(args: string[], values?: object) {
  const home = scratchDirectory({ "values.json": JSON.stringify(values ?? {}) });
  const valueFlags = values ? ["--values", join(home, "values.json")] : [];
  const child = Bun.spawn(["helm", ...args, "--namespace", "sless", ...valueFlags], {
    env: { PATH: process.env.PATH, HOME: home, KUBECONFIG: process.env.SLESS_TEST_KUBECONFIG },
    stderr: "pipe",
  });
  const [status, stdout, stderr] = await Promise.all([
    child.exited,
    child.stdout.text(),
    child.stderr.text(),
  ]);
  if (status !== 0) throw new Error(`helm ${args[0]} ended with ${status}:\n${stdout}${stderr}`);
  return stdout;
}

export async function renderChart(values: object = {}) {
  const args = ["template", "sless", chartDirectory, "--kube-version", "1.30.0"];
  return Bun.YAML.parse(await helm(args, { ...requiredValues, ...values })).filter(Boolean);
}
