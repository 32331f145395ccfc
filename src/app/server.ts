import type { TokenVerifier } from "#auth/authenticator.ts";
import { IngressCertificates } from "#gateway/domains/cert-manager.ts";
import { untilAborted } from "#support/async.ts";
import { coded } from "#support/messages/index.ts";
import { Problem } from "#support/problem.ts";
import { problemResponse } from "#support/problem-response.ts";
import { stopSignal } from "#support/signals.ts";
import { METRICS_PORT, openClusterPorts } from "./cluster-ports.ts";
import { createServer } from "./create-server.ts";
import { drain } from "./drain.ts";
import { outsideVerifiers } from "./identity.ts";
import { Listener, type RequestHandler } from "./listener.ts";
import { createLog } from "./logging.ts";
import { readSettings } from "./settings.ts";
import type { Process } from "./stores.ts";

/** The APIs and the gateway on a cluster. Any number of replicas may run. */
export async function server({ host }: { host: string }): Promise<void> {
  const settings = readSettings(process.env);
  const log = createLog(settings.SLESS_LOG_LEVEL);
  const stopping = stopSignal();
  const life = new AbortController();
  const self = { settings, log, signal: life.signal };
  const verifier = verifierOf(self);
  const listenOn = (port: number, setting: string): Listener =>
    new Listener(host, port, { setting, maxMessageBytes: settings.SLESS_MAX_WEBSOCKET_KB * 1024 });
  const listener = listenOn(settings.PORT, "PORT");
  const metricsListener = listenOn(settings.SLESS_METRICS_PORT ?? METRICS_PORT, "SLESS_METRICS_PORT");
  const internalListener =
    settings.SLESS_INTERNAL_PORT === undefined
      ? undefined
      : listenOn(settings.SLESS_INTERNAL_PORT, "SLESS_INTERNAL_PORT");

  const ports = await openClusterPorts(self, listener.url);
  if (ports.hasFission && (await ports.installation.tenancy()) === "static") {
    log.warn(
      {},
      "Without Fission's dynamic tenancy (1.27), one tenant's code can read another's archives, and each sign-up restarts Fission",
    );
  }
  if (!settings.SLESS_PUBLIC_URL)
    log.warn({}, `SLESS_PUBLIC_URL is not set, so the URLs given out start with ${ports.publicUrl}`);
  if (settings.SLESS_ROUTER_USERNAME)
    log.warn(
      {},
      "Fission passes the router's token on to functions, in place of their callers' Authorization",
    );

  const server = await createServer(
    {
      ...ports,
      verifier,
      idleKinds: [],
      isReady: () => !stopping.aborted,
      certificates: new IngressCertificates({
        store: ports.store,
        service: "sless",
        className: settings.SLESS_INGRESS_CLASS,
        issuer: settings.SLESS_CERT_ISSUER,
      }),
    },
    self,
  );
  listener.serve(server.handle);
  internalListener?.serve(forFunctions(server.handle));
  metricsListener.serve(server.metrics.handle);
  log.info({ url: listener.url, metrics: `${metricsListener.url}/metrics` }, "Listening");

  await untilAborted(stopping);
  log.info({}, "Draining");
  await drain(server, [listener, internalListener ?? []].flat(), {
    delayMs: settings.SLESS_DRAIN_DELAY,
    timeoutMs: settings.SLESS_DRAIN_TIMEOUT,
  });
  life.abort();
  await server.stopped;
  await ports.history.close();
}

/** Tenants' pods may reach this port. They are in the range of the trusted proxies, so their address is not passed on. */
function forFunctions(handle: RequestHandler): RequestHandler {
  return (request, url) =>
    /^\/v1\/namespaces\/[^/]+\/(call|queues)\//.test(url.pathname)
      ? handle(request, url)
      : problemResponse(new Problem("not_found", "Only SLESS_FUNCTIONS_URL and SLESS_QUEUES_URL are here."));
}

/** With no way to check a token, nobody gets in. */
function verifierOf(self: Process): TokenVerifier {
  const [verifier] = outsideVerifiers(self);
  if (verifier) return verifier;
  if (!self.settings.FISSION_TEST_MODE)
    throw new Problem(
      "invalid",
      "Set SLESS_JWKS_URL or NUBES_ENDPOINT, or SLESS_OIDC_CLIENT_ID, so that tokens can be checked.",
    );
  return {
    recognises: () => false,
    verify: () => Promise.reject(new Problem("unauthorized", coded("test_subject_needed"))),
  };
}
