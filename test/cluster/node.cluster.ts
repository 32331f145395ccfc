import { describe, expect, test } from "bun:test";
import { eventually } from "#test/eventually.ts";
import { scratchDirectory } from "#test/files.ts";
import { deadPeersSuite } from "./dead-peers.suite.ts";
import { publishImage } from "./harness/images.ts";
import { apply, kubectl, waitForRollout } from "./harness/kubectl.ts";
import { describeInCluster } from "./harness/suite.ts";

describeInCluster("the test cluster", () => {
  describe.concurrent("a peer that falls silent", deadPeersSuite);

  test.concurrent("a Deployment answers through its Service, by name, to tests and to pods", async () => {
    const image = "sless.test/web:latest";
    await publishImage(image, {
      executables: { "/usr/bin/bash": "/bin/bash" },
      files: { "/site": scratchDirectory({ "index.html": "hello" }) },
      entrypoint: ["bash", "-c", 'exec httpd -f -p "$PORT" -h /site'],
      environment: { PORT: "8080" },
    });
    const metadata = { name: "web", labels: { app: "web" } };
    await apply(
      {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata,
        spec: {
          selector: { matchLabels: metadata.labels },
          template: { metadata, spec: { containers: [{ name: "web", image }] } },
        },
      },
      {
        apiVersion: "v1",
        kind: "Service",
        metadata,
        spec: { selector: metadata.labels, ports: [{ port: 80, targetPort: 8080 }] },
      },
    );
    await waitForRollout("deployment/web");

    await eventually(async () => {
      const signal = AbortSignal.timeout(2000);
      const response = await fetch("http://web.default.svc.cluster.local", { signal });
      expect(await response.text()).toBe("hello");
    });
    const lookUp = await kubectl("exec", "deployment/web", "--", "wget", "-qO-", "http://web");
    expect(lookUp).toBe("hello");
  }, 180_000);
});
