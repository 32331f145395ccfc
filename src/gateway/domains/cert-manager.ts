import { type Ingress, Ingresses, kindOf } from "#store/core-kinds.ts";
import { labels, PLATFORM } from "#store/labels.ts";
import type { ApiObject, ObjectKey, ObjectStore } from "#store/store.ts";
import { ensure } from "#store/writes.ts";
import { say } from "#support/messages/index.ts";
import { ignoring, isProblem } from "#support/problem.ts";
import type { CertificateStatus, Certificates } from "./certificates.ts";

interface Certificate extends ApiObject {
  status?: { notAfter?: string; conditions?: { type: string; status: string; message?: string }[] };
}

const CertManagerCertificates = kindOf<Certificate>("cert-manager.io/v1", "Certificate");

export interface IngressOptions {
  store: ObjectStore;
  /** The gateway's Service, which is in the same namespace as the domains' records. */
  service: string;
  className?: string;
  /** A ClusterIssuer of cert-manager's. Without one, domains have no TLS. */
  issuer?: string;
}

const ISSUER_ANNOTATION = "cert-manager.io/cluster-issuer";
/** This often an Ingress that someone changed is put back, and the expiry of a renewed certificate is noted. */
const RESYNC_MS = 600_000;

/** Gives each domain an Ingress to the gateway, from which cert-manager makes a certificate and renews it. */
export class IngressCertificates implements Certificates {
  constructor(private readonly options: IngressOptions) {}

  async ensure(host: string, owner: ApiObject): Promise<CertificateStatus> {
    const { namespace, name } = owner.metadata;
    try {
      await this.#putIngress(host, owner);
      if (this.options.issuer) return await this.#statusOf(host, { namespace, name });
    } catch (error) {
      // An admission webhook refuses a host that another Ingress has, for one.
      if (!isProblem(error, "forbidden", "invalid", "bad_request")) throw error;
      return { message: say("certificate_objects_refused", { cause: error.message }) };
    }
    const message = say("no_certificate_issuer");
    return { url: `http://${host}`, message, againInMs: RESYNC_MS };
  }

  async #putIngress(host: string, { metadata: { namespace, name, uid } }: ApiObject): Promise<void> {
    const { store, service, className, issuer } = this.options;
    const backend = { service: { name: service, port: { name: "http" } } };
    const spec = {
      rules: [{ host, http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }],
      tls: issuer ? [{ hosts: [host], secretName: name }] : undefined,
    };
    const metadata = {
      namespace,
      name,
      labels: { [labels.madeBy]: PLATFORM },
      ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name, uid }],
    };
    const wanted = (current?: Ingress): Ingress => {
      const { [ISSUER_ANNOTATION]: _, ...others } = current?.metadata.annotations ?? {};
      const annotations = issuer ? { ...others, [ISSUER_ANNOTATION]: issuer } : others;
      // The API server fills in the default class.
      const ingressClassName = className ?? current?.spec.ingressClassName;
      return {
        metadata: { ...current?.metadata, ...metadata, annotations },
        spec: { ...spec, ingressClassName },
      };
    };
    await store.update(Ingresses, wanted(await ensure(store, Ingresses, wanted())));
  }

  /** cert-manager names the Certificate after the Secret. */
  async #statusOf(host: string, key: ObjectKey): Promise<CertificateStatus> {
    const certificate = await this.options.store
      .get(CertManagerCertificates, key)
      .catch(ignoring("not_found", "unavailable"));
    if (!certificate)
      return {
        message: say("awaits_cert_manager"),
      };
    const { notAfter, conditions = [] } = certificate.status ?? {};
    const [ready, issuing] = ["Ready", "Issuing"].map((wanted) =>
      conditions.find(({ type }) => type === wanted),
    );
    const failure = issuing?.status === "False" ? issuing.message : undefined;
    if (ready?.status !== "True")
      return {
        message: say("awaits_certificate", { cause: failure ?? ready?.message ?? say("nothing_yet") }),
      };
    const message = failure && say("cert_manager_did_not_renew", { cause: failure });
    return { url: `https://${host}`, expiresAt: notAfter, message, againInMs: RESYNC_MS };
  }
}
