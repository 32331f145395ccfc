// What clusters with other DNS servers and network plugins hold.

import { z } from "zod";
import { definitionOf } from "#store/crd.ts";
import { CiliumPolicies } from "#tenants/provisioning/cilium-policy.ts";

/** A DNS Service as OpenShift's is: its ports lead, by name, to 5353. */
export function dnsService(namespace: string, name: string, clusterIP: string) {
  const ports = [
    { name: "dns", protocol: "UDP", port: 53 },
    { name: "dns-tcp", protocol: "TCP", port: 53 },
    { name: "metrics", protocol: "TCP", port: 9154 },
  ];
  return [
    { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { namespace, name },
      spec: {
        clusterIP,
        selector: { app: name },
        ports: ports.map((it) => ({ ...it, targetPort: it.name })),
      },
    },
    {
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: { namespace, name, labels: { "kubernetes.io/service-name": name } },
      addressType: "IPv4",
      endpoints: [{ addresses: ["10.128.0.5"] }],
      ports: ports.map((it) => ({ ...it, port: it.port === 53 ? 5353 : it.port })),
    },
  ];
}

/** A stand-in, which takes only the fields of Cilium's own CRD that we write. */
export function ciliumCrd() {
  const port = z.object({ port: z.string().regex(/^\d{1,5}$/), protocol: z.enum(["TCP", "UDP", "ANY"]) });
  const egress = z.object({
    toEntities: z.array(z.enum(["host", "remote-node", "kube-apiserver", "world"])),
    toPorts: z.array(z.object({ ports: z.array(port) })),
  });
  const matchExpressions = z.array(z.object({ key: z.string(), operator: z.string() })).optional();
  const rule = z.object({ endpointSelector: z.object({ matchExpressions }), egress: z.array(egress) });
  const crd = definitionOf({ kind: CiliumPolicies, spec: rule });
  const { schema } = crd.spec.versions[0];
  const { spec } = schema.openAPIV3Schema.properties;
  schema.openAPIV3Schema = { type: "object", properties: { spec, specs: { type: "array", items: spec } } };
  return crd;
}
