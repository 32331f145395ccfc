import { DataDirectory } from "#app/data-directory.ts";
import { accessChecks, fissionAccess } from "#app/doctor/access.ts";
import { type Finding, failure, findingsOf, ok, type Verdict, warning } from "#app/doctor/check.ts";
import { Cluster } from "#app/doctor/cluster.ts";
import { fissionChecks } from "#app/doctor/fission.ts";
import { fissionImageChecks } from "#app/doctor/fission-images.ts";
import { languageChecks } from "#app/doctor/languages.ts";
import { machineChecks } from "#app/doctor/machine.ts";
import { networkChecks } from "#app/doctor/network.ts";
import { nodeChecks } from "#app/doctor/nodes.ts";
import { operatorChecks } from "#app/doctor/operator.ts";
import { podSecurityChecks } from "#app/doctor/pod-security.ts";
import { podsChecks } from "#app/doctor/pods.ts";
import { protectionChecks } from "#app/doctor/protections.ts";
import { quotaChecks } from "#app/doctor/quota.ts";
import { registryChecks } from "#app/doctor/registry.ts";
import { routerChecks } from "#app/doctor/router.ts";
import { serviceChecks } from "#app/doctor/services.ts";
import { readSettings, type Settings } from "#app/settings.ts";
import { messageOf } from "#support/problem.ts";
import { type AdminOptions, meansCluster, print } from "./administer.ts";
import { printable } from "./output.ts";

export async function doctor(options: AdminOptions): Promise<void> {
  const target = meansCluster(options) ? "cluster" : "machine";
  const [settings, verdict] = examineSettings();
  const findings = [
    { check: "settings", ...verdict },
    ...(await (target === "cluster" ? examineCluster(settings, options) : examineMachine(settings, options))),
  ];
  const healthy = findings.every(({ status }) => status !== "failure");
  print(options, { target, healthy, findings }, reportOf(findings));
  if (!healthy) process.exitCode = 1;
}

function examineSettings(): [Settings, Verdict] {
  try {
    const settings = readSettings(process.env);
    const verdict = settings.FISSION_TEST_MODE
      ? warning("FISSION_TEST_MODE is on: anyone can act as any tenant.", "Unset it outside tests.")
      : ok("Every setting in this environment is valid.");
    return [settings, verdict];
  } catch (error) {
    const remedy =
      "Correct or unset these variables. The checks below assume the default of every setting but SLESS_DRIVER.";
    const SLESS_DRIVER = process.env.SLESS_DRIVER === "pods" ? "pods" : "fission";
    return [{ ...readSettings({}), SLESS_DRIVER }, failure(messageOf(error), remedy)];
  }
}

function examineMachine(settings: Settings, { dataDir }: AdminOptions): Promise<Finding[]> {
  const checks = { ...machineChecks, ...protectionChecks(settings), ...languageChecks };
  return findingsOf(new DataDirectory(dataDir), checks);
}

async function examineCluster(settings: Settings, { kubeconfig }: AdminOptions): Promise<Finding[]> {
  let cluster: Cluster;
  try {
    cluster = await Cluster.reach(settings, kubeconfig);
  } catch (error) {
    const remedy =
      "Name a working kubeconfig with --kubeconfig or KUBECONFIG, or check this machine with --data-dir. Nothing else was checked.";
    return [{ check: "kubernetes", ...failure(messageOf(error), remedy) }];
  }
  return findingsOf(cluster, {
    kubernetes: async () => ok(`Kubernetes ${cluster.version} answers.`),
    ...(cluster.usesFission && fissionChecks),
    ...accessChecks,
    ...(cluster.usesFission && { "fission-rbac": fissionAccess }),
    ...operatorChecks,
    ...(settings.SLESS_DRIVER === "pods" && { ...podsChecks, ...registryChecks }),
    ...(cluster.usesFission && routerChecks),
    ...(cluster.usesFission && fissionImageChecks),
    ...quotaChecks,
    ...podSecurityChecks,
    ...networkChecks,
    ...nodeChecks,
    ...serviceChecks,
  });
}

function reportOf(findings: Finding[]): string {
  const width = Math.max(...findings.map(({ check }) => check.length));
  const line = (status: string, check: string, text: string): string =>
    `${status.padEnd(9)}  ${check.padEnd(width)}  ${printable(text.replaceAll("\n", " "))}`;
  const lines = findings.flatMap(({ status, check, message, remedy }) => [
    line(status === "ok" ? status : status.toUpperCase(), check, message),
    ...(remedy ? [line("", "", `-> ${remedy}`)] : []),
  ]);
  const count = (wanted: Verdict["status"]): number =>
    findings.filter(({ status }) => status === wanted).length;
  return `${lines.join("\n")}\n\nFailures: ${count("failure")}. Warnings: ${count("warning")}. Not checked: ${count("unchecked")}.`;
}
