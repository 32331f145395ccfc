import { expect, test } from "bun:test";
import { liveFunctionOf, recordAnnotation } from "./deployment.ts";

test.each([
  ["mirror.example/ns/f@sha256:aa", true],
  ["registry.example/ns/f@sha256:bb", false],
])("a Deployment whose image became %s is intact: %p", (image, isIntact) => {
  const version = {
    name: "v",
    image: "registry.example/ns/f@sha256:aa",
    settings: { runtime: "nodejs" },
    loadReport: {},
  };
  const deployment = {
    metadata: { annotations: recordAnnotation({ version, settings: {} }) },
    spec: { template: { spec: { containers: [{ image }] } } },
  };
  expect(liveFunctionOf(deployment, [version], true)).toMatchObject({ isIntact });
});
