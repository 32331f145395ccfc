import { validateImages } from "#backends/fission/images.ts";
import { warnOfOtherNamespace } from "#providers/common/identity.ts";
import { noToken, signIn } from "#providers/common/platform.ts";
import { RouteMoves } from "#providers/common/route-moves.ts";
import { dnsLabel, httpUrl } from "#providers/common/validators.ts";
import { KubernetesStore } from "#store/kubernetes/store.ts";
import { KeyedLock } from "#support/async.ts";
import * as tf from "#terraform-plugin/index.ts";
import type { Backend, Client } from "./backend.ts";
import { dataSources, resources } from "./catalogue.ts";
import { clusterBackend } from "./cluster-backend.ts";
import { clusterAttributes, connectCluster, namesCluster, validateCluster } from "./cluster-settings.ts";
import { RouteClaims } from "./route-claims.ts";

const schema = {
  endpoint: tf.string(
    "The address of a sless platform, to use instead of a cluster. The default is `FISSION_ENDPOINT`.",
    { validate: httpUrl },
  ),
  token: tf.string(
    "On a platform, the tenant's token or an API key, with `FISSION_TOKEN` as the default. With `host`, a bearer token for the API server.",
    { sensitive: true },
  ),
  nubes_endpoint: tf.string(
    "The address of the platform's identity API. If it is set, the provider first checks the token there.",
    {
      validate: httpUrl,
    },
  ),
  ...clusterAttributes,
  namespace: tf.string(
    "The namespace for resources that do not set one. The default is `FISSION_NAMESPACE`, or else `default`. On a platform, the token determines the namespace.",
    { validate: dnsLabel() },
  ),
  system_namespace: tf.string(
    "The namespace where Fission itself is installed. The default is `FISSION_SYSTEM_NAMESPACE`, or else `fission`.",
    { validate: dnsLabel() },
  ),
  router_url: tf.string(
    "The URL of Fission's router, which is also the base of every `invoke_url`. If it is not set, the provider reaches the router through the API server.",
    { validate: httpUrl },
  ),
  router_username: tf.string(
    "The username for a router that has authentication on. The default is `SLESS_ROUTER_USERNAME`.",
  ),
  router_password: tf.string(
    "The password for a router that has authentication on. The default is `SLESS_ROUTER_PASSWORD`.",
    { sensitive: true },
  ),
  storage_url: tf.string(
    "The URL of Fission's storagesvc. If it is not set, the provider reaches storagesvc through the API server.",
    { validate: httpUrl },
  ),
  images: tf.list(
    "Images that replace the pinned ones for simple functions, such as `mirror.example.com/fission/go-env:1.34.0`. An image's name determines its language. Unless you list a builder image too, the matching `-builder` image with the same tag is used. A function gets the new image with its next deploy. On a platform, the administrator sets `SLESS_FISSION_IMAGES` instead.",
    tf.element.string(),
    { validate: validateImages },
  ),
};

type Config = tf.State<typeof schema>;

export const provider = tf.defineProvider({
  description: "Manages Fission functions, on a Kubernetes cluster or a sless platform.",
  schema,
  resources,
  dataSources,

  validate(config, report) {
    validateCluster(config, report);
    if (typeof config.endpoint === "string" && tf.isKnown(config) && namesCluster(config)) {
      report.error(
        "Invalid combination",
        "Give either endpoint, for a platform, or the settings of a cluster.",
        "endpoint",
      );
    }
  },

  async configure(config, context): Promise<Client> {
    const routes = { claims: new RouteClaims(), moves: new RouteMoves() };
    if (!tf.isKnown(config)) return routes;
    const endpoint = config.endpoint ?? (namesCluster(config) ? undefined : process.env.FISSION_ENDPOINT);
    return {
      ...routes,
      backend: await (endpoint ? onPlatform(endpoint, config, context) : onCluster(config, context)),
    };
  },
});

async function onPlatform(endpoint: string, config: Config, context: tf.CallContext): Promise<Backend> {
  const token = config.token ?? process.env.FISSION_TOKEN;
  if (!token) throw noToken(endpoint, "FISSION_TOKEN");
  const { platform, account } = await signIn(
    { endpoint, token, identityEndpoint: config.nubes_endpoint },
    context,
  );
  if (config.images)
    context.warn("images is not used", "On a platform the administrator chooses the images.", "images");
  warnOfOtherNamespace(config.namespace, account.namespace, context, "namespace");
  return {
    isPlatform: true,
    namespace: account.namespace,
    store: new KubernetesStore(platform.client),
    archives: platform,
    lock: new KeyedLock(),
    functions: async () => platform,
    baseUrl: account.base_url,
    appUrlPattern: account.app_url_pattern,
    idleKinds: account.idle_kinds,
    queueTypes: account.queue_types,
  };
}

async function onCluster(config: Config, context: tf.CallContext): Promise<Backend> {
  const { env } = process;
  const { connection } = await connectCluster(config, context);
  const username = config.router_username ?? env.SLESS_ROUTER_USERNAME;
  const password = config.router_password ?? env.SLESS_ROUTER_PASSWORD;
  if (password) context.conceal(password);
  return clusterBackend(connection, {
    namespace: config.namespace ?? (env.FISSION_NAMESPACE || "default"),
    systemNamespace: config.system_namespace ?? (env.FISSION_SYSTEM_NAMESPACE || "fission"),
    routerUrl: config.router_url ?? undefined,
    storageUrl: config.storage_url ?? undefined,
    images: config.images ?? undefined,
    routerAccount: username && password ? { username, password } : undefined,
  });
}
