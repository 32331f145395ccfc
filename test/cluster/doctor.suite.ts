import { expect, test } from "bun:test";
import type { Tenant } from "#test/server.ts";
import { kubectl } from "./harness/kubectl.ts";

/** For an installation of the pods driver that has all its services. */
export function doctorSuite(newTenant: () => Promise<Tenant>) {
  test("doctor checks everything from the server's pod, and finds the cluster's DNS and its one node", async () => {
    await newTenant();
    const exec = ["--namespace", "sless", "exec", "deployment/sless-server", "--"];
    const { findings } = JSON.parse(await kubectl(...exec, "sless", "doctor", "--json"));
    const lines = findings.map(({ status, check, message }) => `${status} ${check}: ${message}`).join("\n");
    expect(lines).not.toMatch(/^(unchecked|failure)/m);
    expect(lines).toContain(
      "ok dns: The policies allow the cluster's DNS (10.96.0.10, kube-system/kube-dns)",
    );
    expect(lines).toContain("warning replicas: All 2 replicas of the server");
    for (const check of ["database", "broker", "uploads", "pod-security", "registry-push", "registry-delete"])
      expect(lines).toContain(`ok ${check}:`);
  });

  test("a server's metrics say that it reaches the database and the broker", async () => {
    const metrics = await (await fetch("http://sless-metrics.sless.svc.cluster.local:9090/metrics")).text();
    for (const dependency of ["database", "broker"])
      expect(metrics).toContain(`sless_dependency_up{dependency="${dependency}"} 1`);
  });
}
