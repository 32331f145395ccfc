import { describe, expect, test } from "bun:test";
import { type CustomResourceDefinition, definitionOf, type StructuralSchema } from "#store/crd.ts";
import { fissionResources, fissionVersions, upstreamCrds } from "#test/fission-crds.ts";
import * as schemas from "./schemas.ts";

/** Fields of Fission's that we do not support, with all that is inside them. The store keeps them as they are. */
const leftOut = {
  "Environment.spec.resources.claims": "Dynamic resource allocation needs claims in a podspec",
  "Function.spec.resources.claims": "Dynamic resource allocation needs claims in a podspec",
  "Function.spec.streaming": "Only from 1.26, and the local engine has no counterpart",
  "Function.spec.tool": "Only from 1.26; it publishes the function on an endpoint that all tenants share",
  "HTTPTrigger.spec.corsConfig": "Only from 1.24, and the gateway would not apply it",
  "HTTPTrigger.spec.routeConfig":
    "Only from 1.26; it makes Ingress and Gateway routes that pass the gateway by",
  "Package.spec.source.oci": "Only from 1.26; code is identified by its files, which an image hides",
  "Package.spec.deployment.oci": "Only from 1.26; code is identified by its files, which an image hides",
  FissionTenant: "It registers a namespace, which is for an operator and not part of a function",
};

type Fields = Map<string, StructuralSchema>;

function fieldsOf(crds: CustomResourceDefinition[]): Fields {
  const fields: Fields = new Map();
  const visit = (path: string, schema: StructuralSchema) => {
    if (/^\w+\.(apiVersion|kind|metadata)$/.test(path)) return;
    fields.set(path, schema);
    for (const [name, field] of Object.entries((schema.items ?? schema).properties ?? {})) {
      visit(`${path}.${name}`, field);
    }
  };
  for (const { spec } of crds) visit(spec.names.kind, spec.versions[0].schema.openAPIV3Schema);
  return fields;
}

const ours = fieldsOf(fissionResources.map((it) => definitionOf({ status: schemas.observedStatus, ...it })));
/** Kubernetes' own structures, such as a podspec, which we pass on whole. */
const passedOn = [...ours]
  .filter(([, field]) => (field.items ?? field)["x-kubernetes-preserve-unknown-fields"])
  .map(([path]) => path);
const isWithin = (path: string, roots: string[]) => roots.some((root) => `${path}.`.startsWith(`${root}.`));

const upstream = fissionVersions.map((version) => ({
  version,
  fields: fieldsOf(upstreamCrds(version) ?? []),
}));
const isAbsent = upstream.some(({ fields }) => fields.size === 0);
if (isAbsent) console.warn("Not comparing with Fission's CRDs: set FISSION_CRDS_DIR.");

describe.skipIf(isAbsent)("beside Fission's CRDs", () => {
  test.each(upstream)("each field of $version is supported, or listed as left out", ({ fields }) => {
    const excused = [...passedOn, ...Object.keys(leftOut)];
    expect([...fields.keys()].filter((path) => !ours.has(path) && !isWithin(path, excused))).toEqual([]);
  });

  test.each(upstream)("each field has the type and default that it has in $version", ({ fields }) => {
    const differing = [...ours].filter(([path, field]) => {
      const theirs = fields.get(path) ?? field;
      return (
        theirs.type !== field.type || theirs.default !== field.default || (theirs.nullable && !field.nullable)
      );
    });
    expect(differing.map(([path]) => path)).toEqual([]);
  });

  test("each field of ours exists in some version", () => {
    const exists = (path: string) =>
      upstream.some(({ fields }) => {
        const parent = fields.get(path.replace(/\.\w+$/, ""));
        return fields.has(path) || parent?.additionalProperties;
      });
    expect([...ours.keys()].filter((path) => !exists(path))).toEqual([]);
  });

  test("nothing is listed as left out that is supported, or that no version has", () => {
    const isStale = (path: string) => ours.has(path) || !upstream.some(({ fields }) => fields.has(path));
    expect(Object.keys(leftOut).filter(isStale)).toEqual([]);
  });
});

describe("what Fission writes back in place of nothing is accepted", () => {
  const functionref = { type: "name", name: "f", functionweights: null };
  const environment = { name: "node", namespace: "default" };
  const scaling = {
    ExecutorType: "",
    MinScale: 0,
    MaxScale: 0,
    TargetCPUPercent: 0,
    SpecializationTimeout: 0,
  };
  const writtenBack = {
    environmentSpec: {
      version: 3,
      runtime: { image: "node", container: { name: "", resources: {} } },
      builder: {},
      resources: {},
      keeparchive: false,
      imagepullsecret: "",
    },
    packageSpec: { environment, source: { checksum: {} }, deployment: { checksum: {} } },
    packageStatus: { buildstatus: "none", lastUpdateTimestamp: null, conditions: [{ type: "Ready" }] },
    functionSpec: {
      environment,
      package: { packageref: { name: "", namespace: "" } },
      secrets: null,
      resources: {},
      InvokeStrategy: { StrategyType: "", ExecutionStrategy: scaling },
    },
    httpTriggerSpec: {
      functionref,
      host: "",
      relativeurl: "",
      prefix: "/a",
      method: "",
      createingress: false,
      ingressconfig: { annotations: null, path: "", host: "", tls: "" },
    },
    timeTriggerSpec: { functionref, cron: "@hourly", method: "", subpath: "" },
    watchTriggerSpec: { functionref, namespace: "default", type: "pod", labelselector: null },
    queueTriggerSpec: {
      functionref,
      topic: "t",
      errorTopic: "",
      maxRetries: 0,
      contentType: "",
      metadata: null,
    },
    canarySpec: {
      trigger: "t",
      newfunction: "a",
      oldfunction: "b",
      weightincrement: 0,
      duration: "",
      failurethreshold: 0,
      failureType: "",
    },
    canaryStatus: { status: "" },
  };

  test.each(Object.entries(writtenBack))("in %s", (name, value) => {
    expect(new Map(Object.entries(schemas)).get(name).parse(value)).toEqual(value);
  });
});
