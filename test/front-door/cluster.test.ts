// The server on a real API server, with the chart's RBAC. Fission's router and cert-manager are stand-ins.
import { expect, test } from "bun:test";
import { Ingresses, kindOf } from "#store/core-kinds.ts";
import { controlPlaneTools } from "#test/control-plane.ts";
import { sharedDns } from "#test/dns.ts";
import { eventually } from "#test/eventually.ts";
import { postgresTools } from "#test/postgres.ts";
import { describeWith } from "#test/tools.ts";
import { ClusterInstallation } from "../controller/installation.ts";
import { corsHandlers, corsTest } from "./cors.suite.ts";
import { answerAt, domainOnce } from "./domains.ts";

const Certificates = kindOf("cert-manager.io/v1", "Certificate");
const anything = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
const CERTIFICATE_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "certificates.cert-manager.io" },
  spec: {
    group: "cert-manager.io",
    scope: "Namespaced",
    names: { kind: "Certificate", plural: "certificates" },
    versions: [{ name: "v1", served: true, storage: true, schema: anything }],
  },
};

describeWith([...controlPlaneTools, ...postgresTools, "helm", "pebble-challtestsrv"], "on Kubernetes", () => {
  const dns = sharedDns();
  const installation = new ClusterInstallation({
    SLESS_DNS_SERVERS: dns.address,
    SLESS_CERT_ISSUER: "acme",
    SLESS_INGRESS_CLASS: "nginx",
  });
  const { plane } = installation;
  const ingresses = async () => (await plane.store.list(Ingresses, { namespace: "sless" })).items;

  test("a domain that is proved gets an Ingress that asks cert-manager, and tells what that says", async () => {
    const [ann, bob] = [await installation.newTenant(), await installation.newTenant()];
    for (const tenant of [ann, bob])
      await tenant.api("POST /functions", {
        name: "f",
        language: "nodejs",
        code: 'module.exports = () => "hi";',
      });
    expect(await ann.settled("f")).toMatchObject({ status: "ready", app_url: null });
    const host = "shop.example.test";
    const { dns: records } = (await ann.api("POST /domains", { host, function: "f" })).body;
    await Bun.sleep(1500);
    expect(await ingresses()).toEqual([]);
    await dns.publishText(records[0]);
    await domainOnce(ann, host, {
      state: "waiting_for_certificate",
      message: expect.stringContaining("installed"),
    });
    expect((await bob.api("POST /domains", { host, function: "f" })).status).toBe(409);

    const [{ metadata, spec }] = await ingresses();
    expect(metadata.annotations).toEqual({ "cert-manager.io/cluster-issuer": "acme" });
    expect(spec).toMatchObject({
      ingressClassName: "nginx",
      tls: [{ hosts: [host] }],
      rules: [{ host, http: { paths: [{ path: "/", backend: { service: { name: "sless" } } }] } }],
    });
    await plane.apply([CERTIFICATE_CRD]);
    const key = { namespace: "sless", name: spec.tls[0].secretName };
    const conditions = [
      { type: "Ready", status: "False", message: "Issuing certificate as Secret does not exist" },
    ];
    const certificate = await eventually(() =>
      plane.store.create(Certificates, { metadata: key, status: { conditions } }),
    );
    await domainOnce(ann, host, { message: expect.stringContaining(conditions[0].message) });
    const status = { notAfter: "2030-01-01T00:00:00Z", conditions: [{ type: "Ready", status: "True" }] };
    await plane.store.update(Certificates, { ...certificate, status });
    await domainOnce(ann, host, {
      state: "ready",
      url: `https://${host}`,
      certificate_expires_at: status.notAfter,
    });
    expect(await answerAt(installation.url, host)).toBe("hi");
    expect((await ingresses())[0].metadata.resourceVersion).toBe(metadata.resourceVersion);

    await ann.api(`DELETE /domains/${host}`);
    await eventually(async () => expect(await ingresses()).toEqual([]));
  });

  for (const [language, tools, code] of corsHandlers)
    describeWith(tools, "behind a router that allows no CORS", () =>
      corsTest(() => installation.newTenant(), language, code),
    );
});
