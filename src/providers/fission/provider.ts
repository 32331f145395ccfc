import { KubernetesStore } from "#objects/kubernetes/store.ts";
import { signIn } from "#providers/common/platform.ts";
import { dnsLabel, httpUrl } from "#providers/common/validators.ts";
import { KeyedLock } from "#support/async.ts";
import * as tf from "#terraform/index.ts";
import type { Backend, Client } from "./backend.ts";
import { objectResource } from "./object-resource.ts";
import { environment } from "./resources/environment.ts";
import { fissionFunction } from "./resources/function.ts";
import { httpTrigger } from "./resources/http-trigger.ts";
import { fissionPackage } from "./resources/package.ts";
import { simpleFunction } from "./resources/simple-function.ts";
import { RouteClaims } from "./route-claims.ts";

const schema = {
  endpoint: tf.string("The address of a sless platform. `FISSION_ENDPOINT` unless given.", {
    validate: httpUrl,
  }),
  token: tf.string("The tenant's token. `FISSION_TOKEN` unless given.", { sensitive: true }),
  nubes_endpoint: tf.string("The cloud's identity API, to check the token against first.", {
    validate: httpUrl,
  }),
  namespace: tf.string("On a platform the token decides it.", { validate: dnsLabel() }),
};

export const provider = tf.defineProvider({
  description: "Manages Fission functions.",
  schema,
  async configure(config, context): Promise<Client> {
    const claims = new RouteClaims();
    return { claims, backend: tf.isKnown(config) ? await connect(config, context) : undefined };
  },
  resources: {
    fission_environment: objectResource(environment),
    fission_package: fissionPackage,
    fission_function: objectResource(fissionFunction),
    fission_http_trigger: objectResource(httpTrigger),
    fission_simple_function: simpleFunction,
  },
});

async function connect(config: tf.State<typeof schema>, context: tf.CallContext): Promise<Backend> {
  const endpoint = config.endpoint ?? process.env.FISSION_ENDPOINT;
  const token = config.token ?? process.env.FISSION_TOKEN;
  if (!endpoint || !token)
    throw new tf.DiagnosticError(
      "No platform",
      "Set endpoint and token, or source the env file that `sless up` writes.",
    );
  const { platform, account } = await signIn(
    { endpoint, token, identityEndpoint: config.nubes_endpoint },
    context,
  );
  if (config.namespace && config.namespace !== account.namespace) {
    context.warn(
      "The namespace is ignored",
      `The token decides it, and it is ${account.namespace}.`,
      "namespace",
    );
  }
  return {
    isPlatform: true,
    namespace: account.namespace,
    store: new KubernetesStore(platform.client),
    archives: platform,
    lock: new KeyedLock(),
    functions: async () => platform,
    baseUrl: account.base_url,
    idleKinds: account.idle_kinds,
  };
}
