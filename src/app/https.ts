// HTTPS on one machine, with certificates by ACME.

import { labelOf } from "#functions/app-host.ts";
import { withoutFinalDot } from "#gateway/arrival.ts";
import { AcmeCertificates } from "#gateway/domains/acme.ts";
import { Dns } from "#gateway/domains/dns.ts";
import { ReconcileLoop } from "#store/reconcile-loop.ts";
import type { ObjectKey, ObjectStore } from "#store/store.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { problemResponse } from "#support/problem-response.ts";
import type { Server } from "./create-server.ts";
import type { Listener, RequestHandler } from "./listener.ts";
import type { Settings } from "./settings.ts";
import type { Process } from "./stores.ts";

/** How soon a platform's host that has no address in DNS is looked up again. */
const DNS_POLL_MS = 30_000;

export class Https {
  private constructor(
    private readonly listener: Listener,
    readonly certificates: AcmeCertificates,
    private readonly process: Process,
  ) {}

  static async open(listener: Listener, store: ObjectStore, process: Process): Promise<Https> {
    const { settings, log } = process;
    const certificates = await AcmeCertificates.open({
      ...{ store, log },
      directoryUrl: settings.SLESS_ACME_URL ?? "",
      email: settings.SLESS_ACME_EMAIL,
      home: settings.SLESS_NAMESPACE,
      dns: new Dns(settings.SLESS_DNS_SERVERS),
      urlAt: (host) => originOf(host, listener, settings),
      onChange(all) {
        if (all.length > 0)
          listener.useCertificates(all.map(({ host, key, cert }) => ({ serverName: host, key, cert })));
      },
    });
    return new Https(listener, certificates, process);
  }

  /** Returns the handler for the plain port, which answers challenges and sends callers on to HTTPS. */
  serve(server: Server): RequestHandler {
    const { listener, certificates } = this;
    const { hosts, handle } = server;
    const isServed = ({ hostname }: URL): boolean => {
      const host = withoutFinalDot(hostname);
      return certificates.has(host) && (host === hosts.publicHostname || hosts.siteAt(host) !== undefined);
    };
    listener.serve((request, url, peer) =>
      url.protocol === "https:" && isServed(url)
        ? handle(request, url, peer)
        : problemResponse(new Problem("not_found", coded("no_https_here"))),
    );
    if (hosts.isHttps(hosts.publicHostname)) this.#certifyPlatformHosts(server);

    return (request, url, peer) => {
      const challenge = certificates.challengeAt(url.pathname);
      if (challenge) return new Response(challenge);
      // A proxy in front that has ended TLS itself would be sent round in circles.
      if (!isServed(url) || request.headers.get("x-forwarded-proto") === "https")
        return handle(request, url, peer);
      const location = originOf(url.hostname, listener, this.process.settings) + url.pathname + url.search;
      return new Response(null, { status: 308, headers: { location } });
    };
  }

  /** The public host, and each function's own. A wildcard certificate would need access to the DNS zone. */
  #certifyPlatformHosts({ hosts, index, routes }: Server): void {
    const { signal, log } = this.process;
    const publicHost = { namespace: "", name: hosts.publicHostname };
    const hostOf = (key: ObjectKey): string | undefined => {
      if (key.namespace === "") return key.name;
      const isRouted = !routes.routesOfSite({ namespace: key.namespace, label: labelOf(key.name) }).isEmpty;
      return index.get(key) && isRouted ? URL.parse(hosts.appUrlOf(key) ?? "")?.hostname : undefined;
    };
    const loop = new ReconcileLoop(
      async (key) => {
        const host = hostOf(key);
        if (!host) return undefined;
        const { message, againInMs } = await this.certificates.ensure(host);
        if (againInMs === undefined) log.warn({ host, cause: message }, "A host has no new certificate yet");
        return { againInMs: againInMs ?? DNS_POLL_MS };
      },
      { name: "certificates", concurrency: 2, signal, log },
    );
    loop.enqueue(publicHost);
    index.onChange((key) => loop.enqueue(key));
    routes.onChange((namespace) => {
      for (const { targets } of routes.routesIn(namespace))
        for (const { name } of targets) loop.enqueue({ namespace, name });
    });
  }
}

/** Callers may reach the listener through another port, which the public URL then names. */
function originOf(host: string, listener: Listener, { SLESS_PUBLIC_URL: publicUrl }: Settings): string {
  const { port } = publicUrl?.startsWith("https:") ? new URL(publicUrl) : listener;
  return new URL(`https://${host}:${port}`).origin;
}
