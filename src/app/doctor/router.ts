import {
  type Deployment,
  Deployments,
  type Ingress,
  type IngressBackend,
  Ingresses,
  type Service,
  Services,
} from "#store/core-kinds.ts";
import { type Checks, failure, ok, type Verdict, warning } from "./check.ts";
import type { Cluster } from "./cluster.ts";

/** From this version on, Fission's triggers call an internal port that needs no login. */
const INTERNAL_PORT_MINOR = 23;
const BYPASS = "Callers can go round the gateway, its limits and its check of private functions.";

export const routerChecks: Checks<Cluster> = { "router-exposure": exposure, "router-auth": authentication };

async function exposure({ store, fissionNamespace: namespace }: Cluster): Promise<Verdict | Verdict[]> {
  const [services, ingresses] = await Promise.all([
    store.list(Services, { namespace }),
    store.list(Ingresses, { namespace }),
  ]);
  const routers = services.items.filter(({ spec }) => spec.selector?.svc === "router");
  if (routers.length === 0)
    return failure(`No Service in ${namespace} leads to Fission's router.`, "Install Fission's chart again.");
  const leadsToRouter = ({ service }: IngressBackend): boolean =>
    routers.some(({ metadata }) => metadata.name === service?.name);
  const verdicts = [
    ...routers.flatMap(serviceExposure),
    ...ingresses.items
      .filter((ingress) => backendsOf(ingress).some(leadsToRouter))
      .map(({ metadata: { name } }) =>
        failure(
          `The Ingress ${name} leads to Fission's router. ${BYPASS}`,
          "Send its traffic to sless and delete it. If a trigger made it, turn off that trigger's createingress.",
        ),
      ),
  ];
  return verdicts.length > 0
    ? verdicts
    : ok("No NodePort, LoadBalancer or Ingress leads to Fission's router.");
}

function serviceExposure({ metadata, spec }: Service): Verdict[] {
  const isPublished = spec.type === "NodePort" || spec.type === "LoadBalancer";
  if (!isPublished && !spec.externalIPs?.length) return [];
  return [
    failure(
      `The Service ${metadata.name} exposes Fission's router by ${isPublished ? spec.type : "externalIPs"}. ${BYPASS}`,
      metadata.name === "router" && isPublished
        ? "Set Fission's Helm value routerServiceType=ClusterIP."
        : "Make it a ClusterIP Service without externalIPs, or delete it.",
    ),
  ];
}

function backendsOf({ spec: { defaultBackend = {}, rules = [] } }: Ingress): IngressBackend[] {
  return [defaultBackend, ...rules.flatMap(({ http }) => http?.paths ?? []).map(({ backend }) => backend)];
}

async function authentication(cluster: Cluster): Promise<Verdict | Verdict[]> {
  const isOn = hasVariable(await cluster.component("router"), "AUTH_USERNAME");
  const hasCredentials = await serverHasCredentials(cluster);
  const variables = "SLESS_ROUTER_USERNAME and SLESS_ROUTER_PASSWORD";
  if (!isOn) {
    return hasCredentials
      ? failure(
          "The router has authentication off, so the server's login to it fails.",
          `Unset ${variables}.`,
        )
      : ok("The router has authentication off.");
  }
  const login = hasCredentials
    ? ok("The router has authentication on, and credentials for it are set.")
    : failure(
        "The router has authentication on, and no credentials are set, here or on the server's Deployment.",
        `Give the server ${variables}, from the Secret ${cluster.fissionNamespace}/router.`,
      );
  if (((await cluster.fissionVersion())?.minor ?? 0) >= INTERNAL_PORT_MINOR) return login;
  const timers = warning(
    "Before Fission v1.23, timers, watches and queues send no token: the router answers 401 and plain time triggers never run.",
    "Upgrade Fission, or set its Helm value authentication.enabled=false and keep the router unexposed.",
  );
  return [login, timers];
}

async function serverHasCredentials({ settings, store }: Cluster): Promise<boolean> {
  if (settings.SLESS_ROUTER_USERNAME) return true;
  const { items } = await store.list(Deployments, { namespace: settings.SLESS_NAMESPACE });
  return items.some((deployment) => hasVariable(deployment, "SLESS_ROUTER_PASSWORD"));
}

/** Unlike `variableOf`, this also finds a variable whose value comes from a Secret. */
function hasVariable({ spec }: Deployment, wanted: string): boolean {
  return spec.template.spec.containers.some(({ env }) => env?.some(({ name }) => name === wanted));
}
